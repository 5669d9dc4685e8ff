// The output is the native program's, byte for byte. MODULES lists more files to try, a path on each line.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { optimize, SpvoptError } from "spvopt";
import { example, native } from "./support.js";

const FLAGS = (process.env.FLAGS ?? "-O,-Os,-Oz").split(",").map((flags) => flags.split(" "));
const paths = process.env.MODULES?.split("\n").filter((path) => path !== "") ?? [];

function outcome(module: Uint8Array, flags: string[]): Uint8Array | string {
  try {
    return optimize(module, flags, { onWarning: () => undefined });
  } catch (error) {
    if (error instanceof SpvoptError) return error.message;
    throw error;
  }
}

for (const flags of FLAGS) {
  test(`${flags.join(" ")} gives what the native program gives, on ${paths.length + 2} modules`, () => {
    const differs = (module: Uint8Array) => !isDeepStrictEqual(outcome(module, flags), native(module, ...flags));
    const examples = (["blur", "sum"] as const).filter((name) => differs(example(name)));
    assert.deepEqual([...examples, ...paths.filter((path) => differs(readFileSync(path)))], []);
  });
}

test("an index past 32 bits is not cut to the width of an address", () => {
  const module = new TextEncoder().encode(`OpCapability Shader  OpCapability Int64  OpCapability Linkage
    OpMemoryModel Logical GLSL450  %void = OpTypeVoid  %action = OpTypeFunction %void  %ulong = OpTypeInt 64 0
    %struct = OpTypeStruct %ulong  %whole = OpTypePointer Private %struct  %part = OpTypePointer Private %ulong
    %variable = OpVariable %whole Private  %index = OpConstant %ulong 0x100000000
    %f = OpFunction %void None %action  %entry = OpLabel
    %member = OpAccessChain %part %variable %index  OpReturn  OpFunctionEnd`);
  assert.match(String(outcome(module, [])), /has no member 4294967296/);
});
