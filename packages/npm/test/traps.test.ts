// WebAssembly cannot unwind: a panic or a failed allocation stops the instance for good.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { optimize, prepare } from "spvopt";
import { errorOf, example, native } from "./support.js";

const installed = dirname(createRequire(import.meta.url).resolve("spvopt"));
const runtime = (await import(pathToFileURL(join(installed, "runtime.js")).href)) as { call(request: object): unknown };

/** No input is known to cause a panic, so this breaks the inner protocol: the request comes without its module. */
const panic = () => errorOf(() => runtime.call({ disassemble: {} }));

test("a panic is an error with its message, and the next call works", () => {
  for (let round = 0; round < 3; round++) {
    const error = panic();
    assert.equal(error.kind, "internal");
    assert.match(error.message, /^internal failure.*: index out of bounds/);
    assert.deepEqual(optimize(example("blur")), native(example("blur"), "-O"));
  }
});

test("a prepared module outlives a panic", () => {
  const input = example("sum");
  const [sum, gone] = [prepare(input), prepare(input)];
  input.fill(0);
  panic();
  // These take the handles that the first two had in the old instance.
  const others = [prepare(example("blur")), prepare(example("blur"))];
  gone.free();
  assert.deepEqual(sum.specialize({ TERMS: 3 }), native(example("sum"), "--specialize=TERMS=3", "-O"));
  for (const other of others) assert.deepEqual(other.specialize({}), native(example("blur"), "-O"));
});

test("running out of memory is an error, and the next call works", () => {
  const script = `
    import { readFileSync } from "node:fs";
    import { optimize } from "spvopt";
    const sum = readFileSync(0);
    try {
      optimize(sum, ["--specialize=TERMS=2000000", "--unroll-limit=100000000", "-O"]);
    } catch (error) {
      console.log(error.kind, optimize(sum).length);
    }`;
  const flags = ["--wasm-max-mem-pages=256", "--input-type=module", "--eval", script];
  const printed = execFileSync(process.execPath, flags, { input: example("sum"), encoding: "utf8" });
  assert.equal(printed, `limit-exceeded ${optimize(example("sum")).length}\n`);
});

test("the deepest nesting that SPIR-V allows fits the stack", () => {
  const levels = Array.from({ length: 1020 }, (_, level) => level);
  const enter = (n: number) => `%x${n} = OpLoad %float %in Volatile  %c${n} = OpFOrdLessThan %bool %x${n} %one
    OpSelectionMerge %m${n} None  OpBranchConditional %c${n} %t${n} %m${n}  %t${n} = OpLabel  OpStore %out %x${n}`;
  const leave = (n: number) => `OpBranch %m${n}  %m${n} = OpLabel`;
  const module = new TextEncoder().encode(`OpCapability Shader  OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %in %out  OpDecorate %in Location 0  OpDecorate %out Location 0
    %void = OpTypeVoid  %action = OpTypeFunction %void  %bool = OpTypeBool  %float = OpTypeFloat 32
    %input = OpTypePointer Input %float  %output = OpTypePointer Output %float  %one = OpConstant %float 1
    %in = OpVariable %input Input  %out = OpVariable %output Output
    %main = OpFunction %void None %action  %entry = OpLabel
    ${levels.map(enter).join("\n")}  ${levels.reverse().map(leave).join("\n")}  OpReturn  OpFunctionEnd`);
  assert.deepEqual(optimize(module), native(module, "-O"));
});
