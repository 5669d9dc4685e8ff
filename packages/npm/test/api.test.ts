import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import * as spvopt from "spvopt";
import { assemble, disassemble, link, optimize, prepare, report, specConstants, validate, verify } from "spvopt";
import { errorOf, example, exampleText, native } from "./support.js";

const [blur, sum] = [example("blur"), example("sum")];
const utf8 = (text: string) => new TextEncoder().encode(text);

const CONSTANTS = assemble(`OpCapability Shader  OpCapability Linkage  OpCapability Int64  OpCapability Float16
  OpMemoryModel Logical GLSL450  OpName %wide "WIDE"  OpName %scale "SCALE"
  OpDecorate %wide SpecId 7  OpDecorate %scale SpecId 8  OpDecorate %signed SpecId 9  OpDecorate %small SpecId 10
  %ulong = OpTypeInt 64 0  %float = OpTypeFloat 32  %int = OpTypeInt 32 1  %half = OpTypeFloat 16
  %wide = OpSpecConstant %ulong 18446744073709551615  %scale = OpSpecConstant %float 0.1
  %signed = OpSpecConstant %int -3  %small = OpSpecConstant %half 1.5`);

test("a module is any view of its bytes, aligned or not", async () => {
  await spvopt.init();
  const padded = new Uint8Array(blur.length + 8);
  padded.set(blur, 1);
  const shared = new SharedArrayBuffer(blur.length);
  new Uint8Array(shared).set(blur);
  const foreign = runInNewContext("new Uint8Array(bytes).buffer", { bytes: blur }) as ArrayBuffer;
  const views = [padded.subarray(1, 1 + blur.length), new DataView(padded.buffer, 1, blur.length), Buffer.from(blur)];
  const others = [new Uint32Array(blur.buffer), Buffer.from(blur).swap32(), utf8(exampleText("blur"))];
  const expected = native(blur, "-O");
  for (const module of [blur.buffer, shared, foreign, ...views]) assert.deepEqual(optimize(module), expected);
  for (const module of others) assert.deepEqual(optimize(module), optimize(spvopt.readModule(module)));
  const swapped = Buffer.from(blur).swap32();
  assert.deepEqual(spvopt.readModule(swapped), blur);
  assert.deepEqual(optimize(swapped, []), native(swapped));
});

test("an output owns its whole buffer", () => {
  const output = optimize(blur);
  optimize(sum);
  assert.deepEqual(new Uint8Array(output.buffer), native(blur, "-O"));
});

test("arguments of the wrong type are refused", () => {
  // @ts-expect-error Text is no module.
  assert.throws(() => optimize("OpNop"), { name: "TypeError", message: /assemble\(\) makes one/ });
  // @ts-expect-error An array of numbers could be words or bytes.
  assert.throws(() => optimize([0x07230203]), TypeError);
  // @ts-expect-error Flags are an array.
  assert.throws(() => optimize(blur, "-O"), { name: "TypeError", message: /array of strings/ });
  // @ts-expect-error A value cannot be missing.
  assert.throws(() => optimize(sum, [], { specialize: { TERMS: undefined } }), { message: /'TERMS'/ });
  // @ts-expect-error Options are spelt in camel case.
  assert.match(errorOf(() => optimize(blur, [], { target_env: "vulkan1.1" })).message, /unknown option 'target_env'/);
  // @ts-expect-error There is no such option.
  assert.equal(errorOf(() => disassemble(blur, { rawIds: true })).kind, "invalid-option");
});

test("flags are the command line's", () => {
  const lists = [
    [],
    ["--strip-debug", "-Os", "--preserve-bindings"],
    ["--target-env", "vulkan1.1", "--float-mode=strict", "-O", "--verify", "--seeds=4"],
    ["--set-spec-const-default-value", "0:2 1:true", "--freeze-spec-const", "-O", "--scalar-block-layout"],
  ];
  for (const flags of lists) assert.deepEqual(optimize(sum, flags), native(sum, ...flags));
});

test("wrong flags get the command line's messages", () => {
  const wrong = ["--strip-debgu", "--unroll-limit=x", "--target-env=vulkan9", "--preserve-bindings=1", "--seeds=3"];
  for (const flag of wrong) {
    const error = errorOf(() => optimize(blur, [flag]));
    assert.deepEqual([error.kind, error.message], ["invalid-option", native(blur, flag)]);
  }
  for (const flag of ["--out-dir=x", "-Oconfig=x", "in.spv", "--help", "\ud800"]) {
    assert.equal(errorOf(() => optimize(blur, [flag])).kind, "invalid-option");
  }
});

test("bad modules get the command line's messages, with their kind and place", () => {
  const illTyped = assemble(exampleText("sum").replace("OpFAdd", "OpIAdd"));
  const cases = [
    [blur.subarray(0, 1001), "invalid-binary"],
    [utf8("#version 450\nvoid main() {}"), "invalid-text"],
    [illTyped, "invalid-module"],
  ] as const;
  for (const [module, kind] of cases) {
    const error = errorOf(() => optimize(module));
    assert.deepEqual([error.kind, error.message], [kind, native(module, "-O")]);
  }
  assert.equal(errorOf(() => optimize(new Uint8Array())).message, native("", "-O"));

  const { instruction, excerpt, line } = errorOf(() => validate(illTyped));
  assert.match(disassemble(illTyped, { header: false }).split("\n")[Number(instruction) - 1] ?? "", /OpIAdd %float/);
  assert.match(String(excerpt), /OpIAdd/);
  assert.equal(line, undefined);

  const error = errorOf(() => assemble("\nOpCapability Shadr"));
  assert.ok(error instanceof Error);
  assert.deepEqual([error.name, error.line, error.column], ["SpvoptError", 2, 14]);
  assert.equal(error.reason, "unknown Capability 'Shadr'");
});

test("warnings go to onWarning, or else to the console", (context) => {
  const unknown = assemble(
    "OpCapability Shader  OpCapability Linkage  OpCapability !999999  OpMemoryModel Logical GLSL450",
  );
  const warn = context.mock.method(console, "warn", () => undefined);
  const warnings: string[] = [];
  optimize(unknown, ["-O"], { onWarning: (message) => warnings.push(message) });
  prepare(unknown, ["-O"], { onWarning: (message) => warnings.push(message) }).free();
  assert.deepEqual(
    warnings.map((warning) => warning.includes("999999")),
    [true, true],
  );
  assert.equal(warn.mock.callCount(), 0);
  optimize(unknown);
  assert.equal(warn.mock.callCount(), 1);
});

test("constants are fixed by id or name, to any kind of value", () => {
  const expected = native(sum, "--specialize=TERMS=2,1=true", "-O");
  assert.deepEqual(optimize(sum, ["-O"], { specialize: { TERMS: 2, 1: true } }), expected);
  const map = new Map<string | number, spvopt.SpecValue>().set(0, 2n).set("AVERAGE", "true");
  assert.deepEqual(optimize(sum, undefined, { specialize: map }), expected);

  const fixed = (specialize: spvopt.SpecValues) => disassemble(optimize(CONSTANTS, [], { specialize }));
  assert.match(fixed({ WIDE: 2 ** 60 }), /OpConstant %ulong 1152921504606846976\n/);
  assert.match(fixed({ WIDE: 2n ** 64n - 2n }), /OpConstant %ulong 18446744073709551614\n/);
  assert.match(fixed({ SCALE: -0 }), /OpConstant %float -0\n/);
  assert.match(fixed({ SCALE: 2.5e-7 }), /OpConstant %float 2\.4999999\de-07\n/);
  assert.match(fixed({ 9: -0 }), /OpConstant %int 0\n/);
  assert.equal(errorOf(() => fixed({ WIDE: 1.5 })).message, native(CONSTANTS, "--specialize=WIDE=1.5"));
});

test("constants are listed with their types and defaults", () => {
  assert.deepEqual(specConstants(CONSTANTS), [
    { id: 7, name: "WIDE", type: "u64", default: 2n ** 64n - 1n },
    { id: 8, name: "SCALE", type: "f32", default: Math.fround(0.1) },
    { id: 9, name: undefined, type: "i32", default: -3 },
    { id: 10, name: undefined, type: "f16", default: 1.5 },
  ]);
});

test("a prepared module gives the variants that optimize does, until it is freed", () => {
  const prepared = prepare(sum, ["-Os"], { targetEnv: "vulkan1.1" });
  assert.deepEqual(prepared.constants, [
    { id: 0, name: "TERMS", type: "u32", default: 4 },
    { id: 1, name: "AVERAGE", type: "bool", default: false },
  ]);
  assert.equal(errorOf(() => prepared.specialize({ TERM: 1 })).message, native(sum, "--specialize=TERM=1", "-Os"));
  for (const TERMS of [1, 5]) {
    assert.deepEqual(prepared.specialize({ TERMS }), native(sum, `--specialize=TERMS=${TERMS}`, "-Os"));
  }
  prepared.free();
  prepared.free();
  assert.throws(() => prepared.specialize({ TERMS: 1 }), /freed/);
});

test("validate holds a module to an environment and to flags", () => {
  validate(blur, { targetEnv: "vulkan1.1" });
  assert.equal(errorOf(() => validate(blur, { targetEnv: "vulkan1.0" })).kind, "invalid-module");
  assert.equal(errorOf(() => validate(blur, { flags: ["--max-id-bound=5"] })).kind, "invalid-module");
  assert.equal(errorOf(() => validate(blur, { flags: ["-O"] })).kind, "invalid-option");
});

test("verify gives each of its verdicts", () => {
  const same = verify(blur, optimize(blur));
  assert.ok(same.verdict === "same" && same.coverage.checkedOperations > 0, same.message);
  const different = verify(sum, assemble(exampleText("sum").replace("OpFAdd", "OpFSub")), {
    flags: [`--first-seed=${String(2n ** 60n)}`],
  });
  assert.ok(different.verdict === "different", different.message);
  assert.equal(different.entryPoint, "main");
  assert.ok(different.seed >= 2n ** 60n);
  assert.equal(verify(blur, blur, { flags: ["--fuel=1"] }).verdict, "inconclusive");
  const two = optimize(sum, ["-O"], { specialize: { TERMS: 2 } });
  assert.equal(verify(sum, two, { flags: ["--spec=0=2"] }).verdict, "same");
  assert.equal(verify(sum, two, { flags: ["--spec=0=3"] }).verdict, "different");
});

test("link binds imports to exports", () => {
  const module = (linkage: string) =>
    assemble(`OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
      OpDecorate %v LinkageAttributes "scale" ${linkage}
      %f = OpTypeFloat 32  %p = OpTypePointer Private %f  %v = OpVariable %p Private`);
  const [user, library] = [module("Import"), module("Export")];
  assert.doesNotMatch(disassemble(link([user, library])), /LinkageAttributes/);
  assert.match(disassemble(link([user, library], { createLibrary: true })), /"scale" Export/);
  assert.match(disassemble(link([user], { allowPartialLinkage: true })), /"scale" Import/);
  const error = errorOf(() => link([user], { names: ["user.spv"] }));
  assert.deepEqual([error.kind, /'user.spv' imports/.test(error.message)], ["link-failed", true]);
  assert.match(errorOf(() => link([user, library.subarray(0, 30)])).message, /^module 2: /);
  assert.equal(errorOf(() => link([])).kind, "link-failed");
});

test("text goes both ways as on the command line", () => {
  assert.deepEqual(utf8(disassemble(blur)), native(blur, "dis"));
  const raw = disassemble(blur, { friendlyNames: false, offsets: true });
  assert.deepEqual(utf8(raw), native(blur, "dis", "--raw-id", "--offsets"));
  const flags = ["--preserve-numeric-ids", "--target-env=vulkan1.2"];
  assert.deepEqual(assemble(raw, { preserveNumericIds: true, targetEnv: "vulkan1.2" }), native(raw, "as", ...flags));
  assert.match(disassemble(assemble('OpName %1 "größe 🎨"')), /"größe 🎨"/);
});

test("a report is the command line's page, of a failed run too", () => {
  const page = report(blur, ["-O", "--verify"], { title: "</script>" });
  assert.match(page, /^<!doctype html>/);
  assert.match(page, /"title":"\\u003c\/script>"/);
  assert.match(page, /"verified":\["the same/);
  assert.match(page, /"action":"unrolled"/);
  assert.match(report(blur, ["--specialize=N=1"]), /"error":"specialize: there is no/);
});

test("every listed pass and environment is accepted", () => {
  assert.ok(spvopt.passFlags().some(({ flag, argument }) => flag === "--specialize" && argument));
  for (const { flag, argument, defaultArgument } of spvopt.passFlags()) {
    if (argument !== undefined && defaultArgument === undefined) continue;
    let output: Uint8Array | string;
    try {
      output = optimize(blur, [flag]);
    } catch (error) {
      output = (error as Error).message;
    }
    assert.deepEqual(output, native(blur, flag), flag);
  }
  assert.ok(spvopt.targetEnvs().includes("vulkan1.3"));
  for (const targetEnv of spvopt.targetEnvs()) assert.equal(assemble("OpNop", { targetEnv }).length, 24);
});
