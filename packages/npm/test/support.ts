// SPVOPT names the native program, EXAMPLES the folder of example shaders, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assemble, SpvoptError } from "spvopt";

function setting(name: string): string {
  return process.env[name] ?? assert.fail(`set ${name}`);
}

export const exampleText = (name: "blur" | "sum") => readFileSync(join(setting("EXAMPLES"), `${name}.spvasm`), "utf8");
export const example = (name: "blur" | "sum") => assemble(exampleText(name));

/** The bytes that the native program writes, or else its error's message. */
export function native(input: Uint8Array | string, ...words: string[]): Uint8Array | string {
  const run = spawnSync(setting("SPVOPT"), [...words, "-o", "-"], { input, maxBuffer: Infinity });
  if (run.status === 0) return new Uint8Array(run.stdout);
  return /^error: (.*)\n$/ms.exec(String(run.stderr))?.[1] ?? assert.fail(run.error ?? String(run.stderr));
}

export function errorOf(work: () => unknown): SpvoptError {
  try {
    work();
  } catch (error) {
    if (error instanceof SpvoptError) return error;
    throw error;
  }
  assert.fail("it did not throw");
}
