// The frame around the views: totals, the list of passes, and the keys. The address holds the pass and the view.

const VIEWS = { summary: SummaryView, code: CodeView, flow: FlowView, remarks: RemarksView };
const state = { pass: 0, view: "summary" };
let view;

const duration = (milliseconds) => `${milliseconds.toFixed(milliseconds < 10 ? 2 : 1)} ms`;

function percentChange(before, after) {
  if (before === after || before === 0) return false;
  const percent = Math.abs(after / before - 1) * 100;
  const text = percent < 0.1 ? `${count(Math.abs(after - before))} B` : `${percent.toFixed(percent < 10 ? 1 : 0)}%`;
  return after < before ? span("shrank", `−${text}`) : span("grew", `+${text}`);
}

function totals({ before, after, milliseconds }) {
  const total = (name, ...value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  const sizes = Object.keys(before).map((name) =>
    total(name, before[name] !== after[name] && span("was", `${count(before[name])} → `), count(after[name])),
  );
  return [...sizes, total("in passes", duration(milliseconds))];
}

const mostBytes = Math.max(1, run.bytes, ...steps.map((step) => step.bytes));

function stepItem(step, index) {
  const meter = (kind, share) => span(`meter ${kind}`, html("span", { style: `width: ${share * 100}%` }));
  const verdict = step.problem ? span("grew", "failed") : step.isIdle && span("quiet", "no change");
  const contents = [
    span("name", step.name),
    span("figure", verdict || percentChange(step.before.bytes, step.after.bytes)),
    meter("size", step.bytes / mostBytes),
    span("figure quiet", `${count(step.bytes)} B`),
    meter("time", step.milliseconds / (wholeRun.milliseconds || 1)),
    span("figure quiet", duration(step.milliseconds)),
  ];
  return html(
    "li",
    {},
    html("button", { class: step.isIdle ? "idle" : "", click: () => go({ pass: index }) }, contents),
  );
}

const stepItems = steps.map(stepItem);
const viewButtons = Object.keys(VIEWS).map((name) => html("button", { click: () => go({ view: name }) }));

function show() {
  const step = steps[state.pass];
  stepItems.forEach((item, index) => item.firstChild.setAttribute("aria-current", index === state.pass));
  // In a frame this scrolls the page around it too, which merely opening must not do.
  if (view || state.pass > 0) stepItems[state.pass].scrollIntoView({ block: "nearest", inline: "nearest" });
  Object.entries(VIEWS).forEach(([name, { title }], index) => {
    viewButtons[index].replaceChildren(title, name === "remarks" ? span("badge", count(step.remarks.length)) : "");
    viewButtons[index].setAttribute("aria-pressed", name === state.view);
  });
  byId("totals").replaceChildren(...totals(step));
  view = new VIEWS[state.view](step);
  byId("tools").replaceChildren(...view.tools);
  byId("view").replaceChildren(step.problem ? html("p", { class: "notice error" }, step.problem) : "", view.element);
  view.shown?.();
}

function go(change) {
  Object.assign(state, change);
  history.replaceState(null, "", `#${new URLSearchParams(state)}`);
  show();
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const pass = Number(wanted.get("pass"));
  state.pass = steps[pass] ? pass : 0;
  state.view = Object.hasOwn(VIEWS, wanted.get("view")) ? wanted.get("view") : "summary";
  show();
}

const KEYS = {
  j: () => go({ pass: Math.min(steps.length - 1, state.pass + 1) }),
  k: () => go({ pass: Math.max(0, state.pass - 1) }),
  n: () => view.move(1),
  p: () => view.move(-1),
  0: () => go({ view: "summary" }),
  1: () => go({ view: "code" }),
  2: () => go({ view: "flow" }),
  3: () => go({ view: "remarks" }),
  "/": () => {
    if (state.view !== "code") go({ view: "code" });
    view.finder.focus();
  },
};

addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur?.();
  const isTyping = event.target.matches?.("input, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

document.title = `${run.title} · spvopt`;
byId("title").append(run.title);
fill(byId("command"), { title: run.command }, [run.command]);
fill(byId("notices"), {}, [
  run.error && html("p", { class: "notice error" }, html("b", {}, "Error: "), run.error),
  run.warnings.map((warning) => html("p", { class: "notice" }, html("b", {}, "Warning: "), warning)),
  run.verified.map((coverage) => html("p", { class: "notice done" }, html("b", {}, "Verified: "), coverage)),
]);
fill(byId("steps"), {}, stepItems);
fill(byId("views"), {}, viewButtons);
addEventListener("hashchange", followAddress);
followAddress();
