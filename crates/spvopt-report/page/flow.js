// The view of one function's control flow, before and after, with the code of a chosen block.

const ZOOM_STEP = 1.3;
const LEAST_READABLE_ZOOM = 0.6;

const blockLines = (part, block) => part.lines.slice(block.start, block.end);

/** A block's label, and its size or how it ends. */
function captionOf(part, block) {
  const ending = block.targets.length ? "" : `, ${/Op(\w+)/.exec(textOf(part, block.end - 1))?.[1]}`;
  return [clipped(block.label, 24), `${plural(block.end - block.start - 1, "op")}${ending}`];
}

/** One side's graph. A block that the other side lacks is `lone`. */
class Graph {
  constructor(title, part, other, lone, choose) {
    this.part = part;
    this.nodes = new Map();
    this.scroller = html("div", { class: "graph", tabindex: 0, role: "region", "aria-label": title });
    const loops = measure(part ? [part] : []).loops;
    const size = part && span("quiet", `${plural(part.blocks.length, "block")}, ${plural(loops, "loop")}`);
    this.element = html("section", {}, html("h2", {}, title, size), this.scroller);
    if (!part?.blocks.length) {
      this.scroller.append(empty(`The function is ${lone === "added" ? "gone" : "new"}.`));
      return;
    }
    const others = new Map(other?.blocks.map((block) => [block.label, blockLines(other, block).join()]));
    const statusOf = (block) => {
      if (!others.has(block.label)) return lone;
      return others.get(block.label) === blockLines(part, block).join() ? "same" : "changed";
    };
    this.draw(statusOf, choose);
    this.scroller.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons !== 1 || !this.drawing.contains(event.target)) return;
      this.scroller.scrollBy(-event.movementX, -event.movementY);
    });
  }

  draw(statusOf, choose) {
    const { blocks } = this.part;
    const captions = blocks.map((block) => captionOf(this.part, block));
    const picture = (this.picture = layOut(this.part, captions));
    const entered = new Set(blocks.flatMap((block) => block.targets.map(([target]) => target)));
    const boxes = picture.boxes.map(({ kind, ...box }) => {
      const title = svg("text", { x: box.x + box.width - 8, y: box.y + 11 }, kind);
      return svg("g", { class: `construct ${kind}` }, svg("rect", { ...box, rx: 9 }), title);
    });
    const wires = picture.wires.map(({ isBack, path }) => svg("path", { class: isBack ? "wire back" : "wire", d: path }));
    const labels = picture.labels.map(({ x, y, text }) => svg("text", { class: "when", x, y }, text));
    picture.blocks.forEach(({ x, y, width }, index) => {
      const [block, middle] = [blocks[index], x + width / 2];
      const node = svg(
        "g",
        { class: `block ${statusOf(block)}`, click: () => choose(block.label, this) },
        svg("rect", { x, y, width, height: BLOCK_HEIGHT, rx: 5 }),
        entered.has(index) && svg("path", { class: "arrow", d: `M${middle},${y}l-3.5,-6h7z` }),
        svg("text", { x: middle, y: y + 16 }, captions[index][0]),
        svg("text", { x: middle, y: y + 30, class: "detail" }, captions[index][1]),
      );
      this.nodes.set(block.label, node);
    });
    const viewBox = `0 0 ${picture.width} ${picture.height}`;
    this.drawing = svg("svg", { viewBox }, boxes, wires, labels, [...this.nodes.values()]);
    this.scroller.append(this.drawing);
  }

  get fittingZoom() {
    return this.picture ? Math.min(1, this.scroller.clientWidth / this.picture.width) : 1;
  }

  /** The point at the top centre stays where it is. */
  zoom(scale) {
    if (!this.picture) return;
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth } = this.scroller;
    fill(this.drawing, { width: this.picture.width * scale, height: this.picture.height * scale }, []);
    const across = ((scrollLeft + clientWidth / 2) * this.scroller.scrollWidth) / scrollWidth - clientWidth / 2;
    this.scroller.scrollTo(across, (scrollTop * this.scroller.scrollHeight) / scrollHeight);
  }

  reveal(label, inline = "nearest") {
    this.nodes.get(label)?.scrollIntoView({ block: "nearest", inline });
  }

  select(label) {
    this.selected?.classList.remove("selected");
    this.selected = this.nodes.get(label);
    this.selected?.classList.add("selected");
    this.reveal(label);
  }
}

class FlowView {
  static title = "Control flow";
  static functionId;

  constructor(step) {
    const functions = step.changes.filter(({ before, after }) => before?.blocks.length || after?.blocks.length);
    this.element = html("div", { class: "flow" });
    this.graphs = [];
    if (!functions.length) {
      this.element.append(empty("The module has no code."));
      this.tools = [];
      return;
    }
    const largest = functions.reduce((a, b) => ((b.after?.lines.length ?? 0) > (a.after?.lines.length ?? 0) ? b : a));
    this.change = functions.find((change) => change.id === FlowView.functionId) ?? largest;
    const chooseFunction = (index) => {
      this.change = functions[index];
      FlowView.functionId = this.change.id;
      this.shown();
    };
    const names = functions.map(({ name, status }) => `${name} (${status})`);
    this.tools = [
      span("legend", ["removed", "changed", "added"].map((status) => span(status, status))),
      dropdown("Function", names, functions.indexOf(this.change), chooseFunction),
      button("−", "Zoom out", () => this.zoom(this.scale / ZOOM_STEP)),
      button("+", "Zoom in", () => this.zoom(this.scale * ZOOM_STEP)),
      button("Fit", "Fit the width", () => this.zoom(this.fittingZoom)),
    ];
  }

  /** The graphs are drawn once there is a width to fit them to. */
  shown() {
    if (!this.change) return;
    const { before, after } = this.change;
    const choose = (label, graph) => this.select(label, graph);
    this.graphs = [new Graph("Before", before, after, "removed", choose), new Graph("After", after, before, "added", choose)];
    this.active = this.graphs[after?.blocks.length ? 1 : 0];
    this.label = undefined;
    this.blockCode = new VirtualList("The chosen block's code", (line) => codeRow(line));
    this.blockCode.show([]);
    this.drawer = html("div", { class: "drawer" }, html("p", { class: "hint" }, "Choose a block to see its code."));
    this.element.replaceChildren(html("div", { class: "graphs" }, this.graphs.map((graph) => graph.element)), this.drawer);
    this.zoom(1);
    this.zoom(Math.max(LEAST_READABLE_ZOOM, this.fittingZoom));
    for (const graph of this.graphs) graph.reveal(graph.part?.blocks[0]?.label, "center");
  }

  get fittingZoom() {
    return Math.min(...this.graphs.map((graph) => graph.fittingZoom));
  }

  zoom(scale) {
    this.scale = Math.min(3, Math.max(0.02, scale));
    for (const graph of this.graphs) graph.zoom(this.scale);
  }

  select(label, graph) {
    [this.label, this.active] = [label, graph];
    const [before, after] = this.graphs.map(({ part }) => part?.blocks.find((block) => block.label === label));
    const holds = (block, index) => block !== undefined && index >= block.start && index < block.end;
    const lines = diffLines(this.change).flatMap((line) => {
      const [was, is] = [holds(before, line.before), holds(after, line.after)];
      return was || is ? { ...line, kind: was && is ? "same" : was ? "removed" : "added" } : [];
    });
    this.drawer.replaceChildren(this.blockCode.element);
    this.blockCode.show(lines);
    this.blockCode.scrollTo(0);
    for (const each of this.graphs) each.select(label);
  }

  move(direction) {
    if (!this.active) return;
    const { blocks } = this.active.part;
    const current = blocks.findIndex((block) => block.label === this.label);
    this.select(blocks.at(current < 0 ? 0 : (current + direction) % blocks.length).label, this.active);
  }
}
