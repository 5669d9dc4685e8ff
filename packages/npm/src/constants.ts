import type { SpecConstant, SpecValue } from "./types.js";

/** A constant whose default is still text, since JSON has neither wide integers nor NaN. */
export type SpeltConstant = SpecConstant & { default: string };

export function constantsOf(spelt: SpeltConstant[]): SpecConstant[] {
  return spelt.map(({ id, name, type, default: text }) => ({ id, name, type, default: valueOf(text, type) }));
}

function valueOf(text: string, type: string): SpecValue {
  if (text.startsWith("!")) return text;
  if (type === "bool") return text === "true";
  if (type.startsWith("f")) return Number(text.replace("inf", "Infinity"));
  return Number(type.slice(1)) > 32 ? BigInt(text) : Number(text);
}
