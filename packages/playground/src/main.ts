// Runs the optimizer again whenever the module or a setting changes.

import { forgetConstants, showConstants, specializingFlags } from "./constants.js";
import { byId } from "./dom.js";
import { chosenFlags, offerChoices } from "./flags.js";
import type { Choices, Finding } from "./messages.js";
import * as result from "./result.js";
import { Runner } from "./runner.js";
import { currentSource, locator, watchSource } from "./source.js";

/** Longer than the gap between two keys of a word, so that half a flag is not run and refused. */
const TYPING_PAUSE_MILLISECONDS = 350;

const runner = new Runner(hear);
let timer: number | undefined;
let running = { name: "", specializing: "" };

function stop(): void {
  clearTimeout(timer);
  runner.cancel();
}

function runAfter(milliseconds: number): void {
  stop();
  result.clear("Optimizing…");
  result.setState("running");
  timer = window.setTimeout(run, milliseconds);
}

function run(): void {
  const source = currentSource();
  if (!source) {
    forgetConstants();
    result.clear("No module yet");
    result.setState("empty");
    return;
  }
  try {
    running = { name: source.name, specializing: specializingFlags().join() };
    runner.run({ ...source, flags: [...specializingFlags(), ...chosenFlags()] });
  } catch (error) {
    fail(`the flags cannot be read: ${(error as Error).message}`);
  }
}

function fail(message: string): void {
  stop();
  result.showError(message);
  result.setState("done");
}

function hear(message: Choices | Finding): void {
  switch (message.type) {
    case "choices":
      offerChoices(message);
      break;
    case "constants":
      showConstants(message.constants);
      // An edit has taken away a constant that had a value.
      if (specializingFlags().join() !== running.specializing) runAfter(0);
      break;
    case "optimized":
      result.showModule(running.name, message.inputBytes, message.module, message.assembly);
      break;
    case "failed":
      result.showError(message.message, message.line ? locator(message.line, message.column ?? 1) : undefined);
      break;
    case "report":
      result.showReport(running.name, message.page);
      break;
    case "done":
      result.setState("done");
  }
}

watchSource(() => {
  forgetConstants();
  runAfter(0);
}, fail);

const form = byId("settings", HTMLFormElement);
form.addEventListener("input", (event) => {
  if (!currentSource()) runAfter(0);
  else runAfter(event instanceof InputEvent ? TYPING_PAUSE_MILLISECONDS : 0);
});
form.addEventListener("submit", (event) => event.preventDefault());
result.againButton.addEventListener("click", () => runAfter(0));
result.cancelButton.addEventListener("click", () => {
  stop();
  result.showCancelled();
});
result.setState("empty");
