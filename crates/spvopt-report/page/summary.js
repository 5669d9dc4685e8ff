// The view that the page opens on: what went, what was done, and the loops and branches that stayed.

const MAX_PLACES = 6;

function sizeTable({ before, after }) {
  const cells = (tag, values) => html("tr", {}, values.map((value) => html(tag, {}, value)));
  const row = (name) => {
    const change = after[name] - before[name];
    const text = change !== 0 && span(change < 0 ? "shrank" : "grew", `${change < 0 ? "−" : "+"}${count(Math.abs(change))}`);
    return cells("td", [name, count(before[name]), count(after[name]), text]);
  };
  return html("table", {}, cells("th", ["", "Before", "After", "Change"]), Object.keys(before).map(row));
}

function placeOf(remark) {
  if (remark.file !== null) return `${remark.file}:${remark.line}`;
  return remark.id === null ? remark.function : `${remark.function}, %${remark.id}`;
}

/** One card for each reason, loops first. */
function refusalCards(remarks) {
  const alike = [...groupedBy(remarks, ({ subject, action, detail }) => [subject, action, detail].join()).values()];
  alike.sort((a, b) => (b[0].subject === "loop") - (a[0].subject === "loop") || b.length - a.length);
  return lazily(alike, (group) => {
    const { subject, action, detail } = group[0];
    const places = [...new Set(group.map(placeOf))];
    const listed = places.slice(0, MAX_PLACES).join("; ") + (places.length > MAX_PLACES ? "; …" : "");
    const title = html("b", {}, `${count(group.length)} × ${subject} not ${action}`);
    return html("p", { class: "remark refused" }, title, `: ${detail} `, span("quiet", "· ", listed));
  });
}

function deedCards(remarks) {
  const alike = groupedBy(remarks, ({ subject, action }) => `${subject} ${action}`);
  return [...alike].map(([deed, group]) => html("p", { class: "remark done" }, html("b", {}, `${count(group.length)} × ${deed}`)));
}

class SummaryView {
  static title = "Summary";
  tools = [];

  constructor(step) {
    const section = (title, contents) => contents.length > 0 && [html("h3", {}, title), contents];
    const gone = step.changes.filter((change) => change.status === "removed").map((change) => change.name);
    this.element = html(
      "div",
      { class: "summary", tabindex: 0, role: "region", "aria-label": "Summary" },
      section("Size", [sizeTable(step)]),
      section("What stayed, and why", refusalCards(step.remarks.filter((remark) => !remark.done))),
      section("What was done", deedCards(step.remarks.filter((remark) => remark.done))),
      section("Functions that went", gone.length ? [html("p", { class: "quiet" }, clipped(gone.join(", "), 2000))] : []),
    );
  }

  move() {}
}
