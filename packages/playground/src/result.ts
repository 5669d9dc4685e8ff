// The result: its size, its downloads, its report, or what went wrong.

import { byId, element } from "./dom.js";
import { newFrame } from "./frame.js";

const status = byId("status", HTMLElement);
const error = byId("error", HTMLElement);
const locate = byId("locate", HTMLButtonElement);
const report = byId("report", HTMLElement);
const links = {
  module: byId("save-module", HTMLAnchorElement),
  assembly: byId("save-assembly", HTMLAnchorElement),
  report: byId("save-report", HTMLAnchorElement),
};

export const cancelButton = byId("cancel", HTMLButtonElement);
export const againButton = byId("again", HTMLButtonElement);

export type State = "empty" | "running" | "cancelled" | "done";

/** An earlier run's report stays in sight, dimmed, until this run has its own or is known to have none. */
export function setState(state: State): void {
  const focused = document.activeElement;
  document.body.dataset.state = state;
  cancelButton.hidden = state !== "running";
  againButton.hidden = state !== "cancelled";
  if (state !== "running" && report.inert) report.replaceChildren();
  // The one button takes the other's place, and so its focus.
  if (focused === cancelButton) againButton.focus();
  if (focused === againButton) cancelButton.focus();
}

/** Takes back all that an earlier run gave, so that nothing stale can be downloaded. */
export function clear(message: string): void {
  status.textContent = message;
  error.hidden = true;
  report.inert = true;
  for (const link of Object.values(links)) {
    URL.revokeObjectURL(link.href);
    link.removeAttribute("href");
    link.hidden = true;
  }
}

export function showCancelled(): void {
  if (links.module.hidden) status.textContent = "Cancelled";
  setState("cancelled");
}

export function showModule(name: string, inputBytes: number, module: Blob, assembly: Blob): void {
  const percent = Math.round((module.size / inputBytes - 1) * 100);
  const change = percent < 0 ? `−${-percent}%` : `+${percent}%`;
  status.replaceChildren(
    element("span", { className: "quiet" }, `${inputBytes.toLocaleString("en")} → `),
    `${module.size.toLocaleString("en")} bytes `,
    percent === 0 ? "" : element("span", { className: percent < 0 ? "shrank" : "grew" }, change),
  );
  offer(links.module, module, name, ".opt.spv");
  offer(links.assembly, assembly, name, ".opt.spvasm");
}

export function showError(message: string, showPlace?: () => void): void {
  // The module can be there and its report not, as when memory runs out.
  if (links.module.hidden) status.textContent = "No output";
  byId("message", HTMLElement).textContent = `error: ${message}`;
  locate.onclick = showPlace ?? null;
  locate.hidden = !showPlace;
  error.hidden = false;
}

export function showReport(name: string, page: Blob): void {
  offer(links.report, page, name, ".report.html");
  report.replaceChildren(newFrame(page));
  report.inert = false;
}

function offer(link: HTMLAnchorElement, contents: Blob, inputName: string, ending: string): void {
  link.href = URL.createObjectURL(contents);
  link.download = inputName.replace(/\.(spv|spvasm|txt)$/i, "") + ending;
  link.hidden = false;
}
