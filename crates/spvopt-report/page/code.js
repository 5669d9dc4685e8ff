// The view of the code: a diff of each function, or either side of it.

const RESULT_COLUMN = innerWidth < 800 ? 8 : 18;
const CONTEXT_LINES = 3;
const TOKEN = /("(?:[^"\\]|\\.)*"?)|(%\w+)|(Op\w+)|(-?\d[\w.+-]*)|[\w|]+|[^]/g;

/** An instruction in colour, with its opcode lined up and the id `marked` standing out. */
function assembly(text, marked) {
  const result = resultOf(text);
  const margin = " ".repeat(Math.max(0, RESULT_COLUMN - (result ? result.length + " = ".length : 0)));
  const tokens = [...text.matchAll(TOKEN)].map(([token, string, id, opcode, number]) => {
    if (id) return span(id === marked ? "id marked" : "id", id);
    const kind = string ? "string" : opcode ? "opcode" : number && "number";
    return kind ? span(kind, token) : token;
  });
  const line = span(text.endsWith(" = OpLabel") ? "text label" : "text", margin, tokens);
  line.normalize();
  return line;
}

function codeRow({ kind, text, before, after }, marked) {
  const number = (index) => span("gutter", index !== undefined && String(index + 1));
  const sign = span("sign", { removed: "−", added: "+" }[kind]);
  return html("div", { class: `row ${kind}` }, number(before), number(after), sign, assembly(text, marked));
}

class CodeView {
  static title = "Code";
  static side = "Diff";

  constructor(step) {
    this.changes = step.changes;
    this.query = "";
    this.list = new VirtualList("Code", (row, index) => this.renderRow(row, index));
    this.element = this.list.element;
    this.element.addEventListener("click", (event) => this.markId(event.target));
    this.toggled = new Set();
    this.matchCount = html("output", { class: "quiet" });
    this.finder = html("input", {
      type: "search",
      placeholder: "Find",
      "aria-label": "Find in the code",
      input: () => this.search(),
      keydown: (event) => event.key === "Enter" && this.move(event.shiftKey ? -1 : 1),
    });
    const names = ["Go to…", ...step.changes.map((change) => change.name)];
    this.jumper = dropdown("Go to a function", names, 0, (index) => this.goTo(step.changes[index - 1]));
    const chooseSide = (side) => {
      CodeView.side = side;
      this.search();
    };
    this.tools = [
      this.matchCount,
      this.finder,
      button("↑", "Previous change or match", () => this.move(-1)),
      button("↓", "Next change or match", () => this.move(1)),
      this.jumper,
      segmented("Side", ["Diff", "Before", "After"], CodeView.side, chooseSide),
    ];
    this.build();
  }

  isOpen(change) {
    const opensItself = CodeView.side !== "Diff" || change.status === "changed" || change.status === "added";
    return this.query !== "" || opensItself !== this.toggled.has(change);
  }

  linesOf(change) {
    const lines = diffLines(change);
    const hidden = { Before: "added", After: "removed" }[CodeView.side];
    if (hidden) return lines.filter((line) => line.kind !== hidden);
    const showsAll = this.query || change.status === "unchanged";
    return showsAll ? lines : folded(lines, (line) => line.kind !== "same", CONTEXT_LINES);
  }

  build() {
    const rowsOf = (change) => [{ kind: "head", change }].concat(this.isOpen(change) ? this.linesOf(change) : []);
    this.current = undefined;
    this.list.show(this.changes.flatMap(rowsOf));
  }

  renderRow(row, index) {
    if (row.kind === "head") return this.renderHead(row.change);
    if (row.kind === "fold") {
      const { rows } = this.list;
      const click = () =>
        this.keepingFocus(() => this.list.show(rows.slice(0, index).concat(row.items, rows.slice(index + 1))));
      return html("button", { class: "row fold", click }, `⋯ ${plural(row.items.length, "unchanged line")}`);
    }
    const node = codeRow(row, this.marked);
    node.classList.toggle("match", this.isMatch(row));
    node.classList.toggle("current", row === this.current);
    return node;
  }

  renderHead(change) {
    const click = () => {
      if (!this.toggled.delete(change)) this.toggled.add(change);
      this.keepingFocus(() => this.build());
    };
    return html(
      "button",
      { class: "row head", "aria-expanded": this.isOpen(change), click },
      html("b", {}, change.name),
      change.status !== "changed" && span("quiet", change.status),
      change.removed && span("minus", `−${count(change.removed)}`),
      change.added && span("plus", `+${count(change.added)}`),
    );
  }

  /** For a change that replaces the row that has the focus. */
  keepingFocus(change) {
    change();
    this.element.focus({ preventScroll: true });
  }

  markId(target) {
    if (!target.classList.contains("id") || !getSelection().isCollapsed) return;
    this.marked = this.marked === target.textContent ? undefined : target.textContent;
    this.list.redraw();
  }

  goTo(change) {
    this.jumper.selectedIndex = 0;
    this.list.scrollTo(this.list.rows.findIndex((row) => row.change === change));
  }

  isMatch(row) {
    return this.query !== "" && row.text !== undefined && row.text.toLowerCase().includes(this.query);
  }

  search() {
    this.query = this.finder.value.toLowerCase();
    this.build();
    this.matchCount.value = this.query && plural(this.list.rows.filter((row) => this.isMatch(row)).length, "line");
    this.list.scrollTo(0);
    if (this.query) this.move(1);
  }

  /** Goes to the next or previous match, or change if nothing is being sought. */
  move(direction) {
    const { rows, topRow } = this.list;
    const isChange = (row) => row?.kind === "added" || row?.kind === "removed";
    const isStop = (index) =>
      this.query ? this.isMatch(rows[index]) : isChange(rows[index]) && !isChange(rows[index - 1]);
    const current = rows.indexOf(this.current);
    const start = this.list.drawn.has(current) ? current : topRow;
    for (let distance = 1; distance <= rows.length; distance++) {
      const index = (start + direction * distance + rows.length) % rows.length;
      if (!isStop(index)) continue;
      this.current = rows[index];
      this.list.scrollTo(index - 2 * CONTEXT_LINES);
      return this.list.redraw();
    }
  }
}
