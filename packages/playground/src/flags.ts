// The controls that choose flags.

import { split } from "shlex";
import type { PassFlag } from "spvopt";
import { byId, element } from "./dom.js";
import type { Choices } from "./messages.js";

const form = byId("settings", HTMLFormElement);
const typed = byId("flags", HTMLInputElement);
const environment = byId("environment", HTMLSelectElement);
const verify = byId("verify", HTMLInputElement);
const passList = byId("passes", HTMLElement);

/**
 * Typed flags come first, since a pipeline gains by passes such as `--legalize-hlsl` and clears up after them.
 *
 * @throws If a quote is left open.
 */
export function chosenFlags(): string[] {
  const pipeline = (form.elements.namedItem("pipeline") as RadioNodeList).value;
  const options = [environment.value && `--target-env=${environment.value}`, verify.checked ? "--verify" : ""];
  return [...split(typed.value), pipeline, ...options].filter((flag) => flag !== "");
}

export function offerChoices({ passes, targetEnvs }: Choices): void {
  if (passList.hasChildNodes()) return;
  environment.append(...targetEnvs.map((name) => new Option(name)));
  for (const family of new Set(passes.map((pass) => pass.family))) {
    passList.append(element("h3", {}, family), ...passes.filter((pass) => pass.family === family).map(passButton));
  }
}

function passButton({ flag, argument, defaultArgument, summary }: PassFlag): HTMLElement {
  const word = argument !== undefined && defaultArgument === undefined ? `${flag}=${argument}` : flag;
  const onclick = () => {
    typed.value = `${typed.value} ${word}`.trimStart();
    if (word !== flag) {
      // The placeholder is left selected, to be typed over.
      typed.setSelectionRange(typed.value.length - word.length + flag.length + 1, typed.value.length);
      typed.focus();
    }
    typed.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const description = element("span", { className: "quiet" }, summary);
  return element("button", { type: "button", onclick }, element("code", {}, word), " ", description);
}
