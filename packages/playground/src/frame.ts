// The frame that shows the report.

import { element } from "./dom.js";
import script from "./framed.js?raw";
import { markDragging } from "./source.js";

let view = "summary";
let frame: HTMLIFrameElement | undefined;

addEventListener("message", ({ source, data }: MessageEvent<{ view?: string | null; isDragging?: boolean }>) => {
  if (source !== frame?.contentWindow) return;
  view = data.view ?? view;
  if (data.isDragging) markDragging(true);
});

/** It opens on the view that the last report was left in. A new address for one frame would add to the history. */
export function newFrame(page: Blob): HTMLIFrameElement {
  if (frame) URL.revokeObjectURL(frame.src.replace(/#.*/, ""));
  const url = URL.createObjectURL(new Blob([page, `<script type="module">${script}</script>`], { type: page.type }));
  frame = element("iframe", { title: "Report", src: `${url}#${String(new URLSearchParams({ view }))}` });
  frame.sandbox.add("allow-scripts");
  return frame;
}
