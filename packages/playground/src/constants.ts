// The module's specialization constants, each with a field for its value.

import type { SpecConstant } from "spvopt";
import { byId, element } from "./dom.js";

const list = byId("constants", HTMLElement);
const hint = byId("constants-hint", HTMLElement);
const firstHint = hint.textContent;

/** Constants that share an id take one value, and so have one field. */
let fields = new Map<number, HTMLInputElement | HTMLSelectElement>();
let shown: string | undefined;

/** The `--specialize` flag, if any value is given. */
export function specializingFlags(): string[] {
  const pairs = [...fields].flatMap(([id, { value }]) => (value.trim() === "" ? [] : [`${id}=${value.trim()}`]));
  return pairs.length === 0 ? [] : [`--specialize=${pairs.join(",")}`];
}

export function forgetConstants(): void {
  fields = new Map();
  shown = undefined;
  list.replaceChildren();
  hint.textContent = firstHint;
}

/** Values outlast an edit of the module, as long as their constants do. An unchanged list keeps the focus too. */
export function showConstants(constants: SpecConstant[]): void {
  const description = JSON.stringify(constants, (_, value: unknown) =>
    typeof value === "bigint" ? `${value}` : value,
  );
  if (description === shown) return;
  const earlier = fields;
  forgetConstants();
  shown = description;
  hint.textContent = constants.length ? "Those left alone stay specializable." : "This module has none.";
  for (const constant of constants) {
    if (fields.has(constant.id)) continue;
    const field = fieldFor(constant);
    if (earlier.get(constant.id)?.dataset.constant === field.dataset.constant) {
      field.value = earlier.get(constant.id)?.value ?? "";
    }
    fields.set(constant.id, field);
    const name = element("code", {}, constant.name ?? `constant ${constant.id}`);
    const facts = element("span", { className: "quiet" }, `id ${constant.id} · ${constant.type}`);
    list.append(element("div", { className: "row" }, element("label", { htmlFor: field.id }, name, " ", facts), field));
  }
}

function fieldFor(constant: SpecConstant): HTMLInputElement | HTMLSelectElement {
  const placeholder = `default: ${String(constant.default)}`;
  const field =
    typeof constant.default === "boolean"
      ? element("select", {}, new Option(placeholder, ""), new Option("true"), new Option("false"))
      : element("input", { type: "text", placeholder, spellcheck: false, autocapitalize: "off" });
  field.id = `constant-${constant.id}`;
  field.dataset.constant = JSON.stringify([constant.name, constant.type]);
  return field;
}
