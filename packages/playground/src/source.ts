// The module: a file that is chosen or dropped, assembly that is typed, or an example.

import blur from "../../../crates/spvopt/examples/blur.spvasm?raw";
import sum from "../../../crates/spvopt/examples/sum.spvasm?raw";
import { byId } from "./dom.js";

const EXAMPLES = { blur, sum };
const PASTED = "pasted.spvasm";

const picker = byId("file", HTMLInputElement);
const editor = byId("assembly", HTMLTextAreaElement);
const caption = byId("loaded", HTMLElement);
const invitation = caption.textContent;

export interface Source {
  name: string;
  contents: Uint8Array;
}

let file: Source | undefined;
let textName = PASTED;
/** Counts choices, so that a slow file cannot replace a later one. */
let choices = 0;

export function currentSource(): Source | undefined {
  if (file || editor.value.trim() === "") return file;
  return { name: textName, contents: new TextEncoder().encode(editor.value) };
}

/** `onReplace` hears of a file or an example. Typing is an `input` event of the form. */
export function watchSource(onReplace: () => void, onFailure: (message: string) => void): void {
  const open = async (chosen: File | undefined) => {
    if (!chosen) return;
    const choice = ++choices;
    const contents = await chosen.arrayBuffer().catch(() => undefined);
    if (choice !== choices) return;
    editor.value = "";
    choose(contents && { name: chosen.name, contents: new Uint8Array(contents) }, PASTED);
    onReplace();
    if (!contents) onFailure(`cannot read '${chosen.name}'`);
  };

  byId("choose", HTMLButtonElement).addEventListener("click", () => picker.click());
  picker.addEventListener("input", (event) => event.stopPropagation());
  picker.addEventListener("change", () => {
    void open(picker.files?.[0]);
    // Otherwise choosing the same file, compiled anew, would be no change.
    picker.value = "";
  });
  watchDrops((dropped) => void open(dropped));
  editor.addEventListener("input", (event) => {
    const isPasted = event instanceof InputEvent && event.inputType === "insertFromPaste";
    choose(undefined, isPasted ? PASTED : textName);
  });
  for (const [name, text] of Object.entries(EXAMPLES)) {
    for (const button of document.querySelectorAll(`[data-example=${name}]`)) {
      button.addEventListener("click", () => {
        editor.value = text;
        choose(undefined, `${name}.spvasm`);
        onReplace();
      });
    }
  }
}

function choose(chosen: Source | undefined, nameOfText: string): void {
  choices++;
  file = chosen;
  textName = nameOfText;
  caption.textContent = chosen?.name ?? invitation;
  caption.className = chosen ? "name" : "quiet";
}

export const markDragging = (isDragging: boolean) => document.body.classList.toggle("dragging", isDragging);

function watchDrops(onDrop: (file: File | undefined) => void): void {
  const hasFile = (event: DragEvent) => event.dataTransfer?.types.includes("Files") === true;
  addEventListener("dragover", (event) => {
    if (markDragging(hasFile(event))) event.preventDefault();
  });
  addEventListener("dragleave", (event) => event.relatedTarget ?? markDragging(false));
  addEventListener("drop", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    markDragging(false);
    onDrop(event.dataTransfer?.files[0]);
  });
}

/** What puts the cursor at a place in the module's text, unless that text is in a file. */
export function locator(line: number, column: number): (() => void) | undefined {
  if (file) return undefined;
  return () => {
    const lines = editor.value.split("\n");
    const above = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
    const before = Array.from(lines[line - 1] ?? "").slice(0, column - 1);
    const offset = above + before.join("").length;
    editor.setSelectionRange(offset, offset + editor.value.slice(offset).search(/\s|$/));
    editor.focus();
    editor.scrollTop = ((line - 1) / lines.length) * editor.scrollHeight - editor.clientHeight / 2;
  };
}
