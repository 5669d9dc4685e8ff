// Turns callers' arguments into what the WebAssembly takes. Plain JavaScript can pass anything, so types are checked.

import { SpvoptError } from "./error.js";
import type { ModuleData, SpecValue, SpecValues } from "./types.js";

/** Unlike `instanceof`, this also knows values from another frame or context. */
const typeOf = (value: unknown) => Object.prototype.toString.call(value).slice("[object ".length, -1);

export function bytesOf(module: ModuleData): Uint8Array {
  if (ArrayBuffer.isView(module)) return new Uint8Array(module.buffer, module.byteOffset, module.byteLength);
  if (typeOf(module).endsWith("ArrayBuffer")) return new Uint8Array(module);
  const hint = typeOf(module) === "String" ? ": assemble() makes one from text" : "";
  throw new TypeError(`a module must be a typed array, a DataView or an ArrayBuffer, not ${typeOf(module)}${hint}`);
}

export function flagsOf(flags: readonly string[], targetEnv?: string): string[] {
  const given: unknown = flags;
  if (!Array.isArray(given) || given.some((flag) => typeof flag !== "string")) {
    throw new TypeError('flags must be an array of strings, such as ["-O"]');
  }
  return targetEnv === undefined ? [...flags] : [`--target-env=${targetEnv}`, ...flags];
}

/** A misspelt option would otherwise do nothing. */
export function refuseOthers(others: object): void {
  const [name] = Object.keys(others);
  if (name !== undefined) throw new SpvoptError({ kind: "invalid-option", message: `unknown option '${name}'` });
}

/** Each constant and its value, as the command line spells them. */
export function pairsOf(values: SpecValues): [string, string][] {
  if (!["Object", "Map"].includes(typeOf(values))) {
    throw new TypeError(`specialization constants must be an object or a Map, not ${typeOf(values)}`);
  }
  const pairs = Symbol.iterator in values ? [...values] : Object.entries(values);
  return pairs.map(([constant, value]) => [String(constant), spelling(value, constant)]);
}

function spelling(value: SpecValue, constant: string | number): string {
  if (!["Number", "BigInt", "Boolean", "String"].includes(typeOf(value))) {
    throw new TypeError(`the value of '${constant}' must be a number, bigint, boolean or string, not ${typeOf(value)}`);
  }
  // `String` would drop this sign, and round the last digits of 2 ** 60.
  if (Object.is(value, -0)) return "-0";
  return String(Number.isInteger(value) ? BigInt(value) : value);
}
