// The view of the remarks: beside their source lines, or else beside their instructions in the input.

const SOURCE_CONTEXT_LINES = 8;

const sourceFiles = new Map(run.sources);

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** The lines of a source file, and an empty one for each remark whose line the module does not hold. */
function sourceListing(file, remarks) {
  const texts = new Map(sourceFiles.get(file));
  const byLine = groupedBy(remarks, (remark) => remark.line);
  const numbers = [...new Set([...texts.keys(), ...byLine.keys()])].sort((a, b) => a - b);
  const lines = numbers.map((number) => ({ number, source: texts.get(number) ?? "", remarks: byLine.get(number) }));
  return { title: file, note: !sourceFiles.has(file) && "the module does not embed this file's text", lines };
}

/** Each function of the input that has remarks, and then the remarks on code that passes made. */
function assemblyListings(remarks) {
  const byId = groupedBy(remarks, (remark) => remark.id);
  const take = (text) => {
    const id = Number(/\d+$/.exec(resultOf(text) ?? "")?.[0]);
    const found = byId.get(id);
    byId.delete(id);
    return found;
  };
  const functions = wholeRun.changes.flatMap(({ before }) => (before?.blocks.length ? before : []));
  const listings = functions.map((part) => {
    const lines = part.lines.map((line, index) => {
      return { number: index + 1, text: run.lines[line], remarks: index > 0 ? take(run.lines[line]) : undefined };
    });
    return { title: part.name, note: "as in the input", lines };
  });
  const copies = [...groupedBy([...byId.values()].flat(), (remark) => remark.function)].map(([title, remarks]) => {
    return { title, note: "in code that was inlined or copied", lines: [{ source: "", remarks }] };
  });
  return [...listings.filter(({ lines }) => lines.some((line) => line.remarks)), ...copies];
}

/** Remarks that say the same are shown once. */
function remarkCards(remarks) {
  const alike = groupedBy(remarks, ({ pass, subject, action, done, detail }) =>
    [pass, subject, action, done, detail].join(),
  );
  return [...alike.values()].map(([{ pass, subject, action, done, detail }, ...others]) =>
    html(
      "p",
      { class: done ? "remark done" : "remark refused" },
      html("b", {}, `${subject} ${done ? "" : "not "}${action}`),
      `: ${detail} `,
      span("quiet", "· ", others.length > 0 && `${count(others.length + 1)} times, `, pass),
    ),
  );
}

function remarkRow(row) {
  if (row.kind === "head") return html("h2", {}, row.title, row.note && span("quiet", row.note));
  if (row.kind === "fold") {
    const click = () => node.replaceWith(...lazily(row.items, remarkRow));
    const node = html("button", { class: "row fold", click }, `⋯ ${plural(row.items.length, "line")}`);
    return node;
  }
  const text = row.text === undefined ? span("text", row.source) : assembly(row.text);
  const code = html("div", { class: "source" }, span("gutter", row.number?.toString()), text);
  const cards = html("div", {}, remarkCards(row.remarks ?? []));
  return html("div", { class: row.remarks ? "line remarked" : "line" }, code, cards);
}

class RemarksView {
  static title = "Remarks";
  static filter = "All";

  constructor(step) {
    this.remarks = step.remarks;
    this.element = html("div", { class: "remarks", tabindex: 0, role: "region", "aria-label": "Remarks" });
    const choose = (filter) => {
      RemarksView.filter = filter;
      this.build();
    };
    this.tools = [segmented("Filter", ["All", "Done", "Not done"], RemarksView.filter, choose)];
    this.build();
  }

  build() {
    const { filter } = RemarksView;
    const remarks = this.remarks.filter((remark) => filter === "All" || remark.done === (filter === "Done"));
    const listings = [...groupedBy(remarks, (remark) => remark.file)].flatMap(([file, ofFile]) =>
      file === null ? assemblyListings(ofFile) : sourceListing(file, ofFile),
    );
    const rows = listings.flatMap(({ lines, ...head }) =>
      [{ kind: "head", ...head }].concat(folded(lines, (line) => line.remarks, SOURCE_CONTEXT_LINES)),
    );
    const lacksLines = remarks.length > 0 && remarks.every((remark) => remark.file === null);
    const hint = lacksLines ? [html("p", { class: "hint" }, "Compile with -g to see these beside the source.")] : [];
    this.element.replaceChildren(...hint, ...(rows.length ? lazily(rows, remarkRow) : [empty("No remarks.")]));
  }

  move(direction) {
    const lines = [...this.element.querySelectorAll(".remarked")];
    const next = lines[Math.max(0, lines.indexOf(this.element.querySelector(".current")) + direction)];
    if (!next) return;
    for (const line of lines) line.classList.toggle("current", line === next);
    next.scrollIntoView({ block: "center" });
  }
}
