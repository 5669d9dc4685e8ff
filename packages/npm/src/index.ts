// The package's interface. Every function is synchronous, and throws `SpvoptError` for a bad module, flag or value.

import { bytesOf, flagsOf, pairsOf, refuseOthers } from "./arguments.js";
import { constantsOf, type SpeltConstant } from "./constants.js";
import { textOf } from "./instance.js";
import { call } from "./runtime.js";
import type * as Types from "./types.js";
import type { Binary, ModuleData } from "./types.js";

export { type ErrorKind, SpvoptError } from "./error.js";
export { prepare, type Prepared } from "./prepared.js";
export { init } from "./runtime.js";
export type * from "./types.js";

/**
 * Optimizes a module. The result is what the `spvopt` program gives, on any machine.
 *
 * @param flags The program's flags, a word in each string, except those that name files or print.
 */
export function optimize(
  module: ModuleData,
  flags: readonly string[] = ["-O"],
  { targetEnv, specialize = {}, onWarning, ...others }: Types.OptimizeOptions = {},
): Binary {
  refuseOthers(others);
  const request = { optimize: { flags: flagsOf(flags, targetEnv), values: pairsOf(specialize) } };
  return call(request, [bytesOf(module)], onWarning).bytes;
}

/**
 * The page of `--report`, as HTML that needs no other file. It shows the run's warnings, and its error if it fails, so
 * this throws only if the flags or the module cannot be read.
 */
export function report(
  module: ModuleData,
  flags: readonly string[] = ["-O"],
  { title = "module", ...others }: Types.ReportOptions = {},
): string {
  refuseOthers(others);
  return textOf(call({ report: { flags: flagsOf(flags), title } }, [bytesOf(module)]).bytes);
}

/** The specialization constants that an application can set, in the module's order. */
export function specConstants(module: ModuleData): Types.SpecConstant[] {
  return constantsOf(call({ specConstants: {} }, [bytesOf(module)]).value as SpeltConstant[]);
}

/** Throws the first rule that a module breaks. */
export function validate(module: ModuleData, { targetEnv, flags = [], ...others }: Types.ValidateOptions = {}): void {
  refuseOthers(others);
  call({ validate: { flags: flagsOf(flags, targetEnv) } }, [bytesOf(module)]);
}

/** Runs two modules on the same seeded inputs, and compares what they write. `same` is evidence, not proof. */
export function verify(
  before: ModuleData,
  after: ModuleData,
  { flags = [], ...others }: Types.VerifyOptions = {},
): Types.Verdict {
  refuseOthers(others);
  const found = call({ verify: { flags: flagsOf(flags) } }, [bytesOf(before), bytesOf(after)]).value as Types.Verdict;
  return found.verdict === "different" ? { ...found, seed: BigInt(String(found.seed)) } : found;
}

/** Joins modules into one, and binds each import to the export of its name. */
export function link(modules: readonly ModuleData[], options: Types.LinkOptions = {}): Binary {
  return call({ link: options }, Array.from(modules, bytesOf)).bytes;
}

/** Assembles text in the syntax of `spirv-as`, given as a string or as its file's bytes. It is not validated. */
export function assemble(text: string | ModuleData, options: Types.AssembleOptions = {}): Binary {
  const bytes = typeof text === "string" ? new TextEncoder().encode(text) : bytesOf(text);
  return call({ assemble: options }, [bytes]).bytes;
}

/** Disassembles a module, which need not be valid. */
export function disassemble(module: ModuleData, options: Types.DisassembleOptions = {}): string {
  return textOf(call({ disassemble: options }, [bytesOf(module)]).bytes);
}

/** The binary of a file in any form that the command line reads. It is not validated. */
export function readModule(file: ModuleData): Binary {
  return call({ readModule: {} }, [bytesOf(file)]).bytes;
}

/** Every flag that names a pass or a pipeline, family by family. */
export function passFlags(): Types.PassFlag[] {
  return call({ passFlags: {} }).value as Types.PassFlag[];
}

/** The name of every target environment. */
export function targetEnvs(): string[] {
  return call({ targetEnvs: {} }).value as string[];
}
