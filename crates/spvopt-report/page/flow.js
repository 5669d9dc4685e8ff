// The view of one function's control flow, before and after, with the code of a chosen block.

const ZOOM_STEP = 1.3;
const LEAST_READABLE_ZOOM = 0.8;

const blockLines = (part, block) => part.lines.slice(block.start, block.end);

/** A block's label, and its size or how it ends. */
function captionOf(part, block) {
  const ending = block.targets.length ? "" : `, ${/Op(\w+)/.exec(textOf(part, block.end - 1))?.[1]}`;
  return [clipped(block.label, 24), `${plural(block.end - block.start - 1, "op")}${ending}`];
}

/** One side's graph, of which only the band in sight has elements. A block that the other side lacks is `lone`. */
class Graph {
  constructor(title, part, other, lone, choose) {
    this.part = part;
    this.choose = choose;
    this.scroller = html("div", { class: "graph", tabindex: 0, role: "region", "aria-label": title });
    const loops = measure(part ? [part] : []).loops;
    const size = part && span("quiet", `${plural(part.blocks.length, "block")}, ${plural(loops, "loop")}`);
    this.element = html("section", {}, html("h2", {}, title, size), this.scroller);
    if (!part?.blocks.length) {
      this.scroller.append(empty(`The function is ${lone === "added" ? "gone" : "new"}.`));
      return;
    }
    const others = new Map(other?.blocks.map((block) => [block.label, blockLines(other, block).join()]));
    this.statusOf = (block) => {
      if (!others.has(block.label)) return lone;
      return others.get(block.label) === blockLines(part, block).join() ? "same" : "changed";
    };
    this.captions = part.blocks.map((block) => captionOf(part, block));
    this.entered = new Set(part.blocks.flatMap((block) => block.targets.map(([target]) => target)));
    this.picture = layOut(part, this.captions);
    this.drawing = svg("svg", { viewBox: `0 0 ${this.picture.width} ${this.picture.height}` });
    this.scroller.append(this.drawing);
    this.scroller.addEventListener("scroll", () => this.slide());
    new ResizeObserver(() => this.slide()).observe(this.scroller);
    this.scroller.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons !== 1 || !this.drawing.contains(event.target)) return;
      this.scroller.scrollBy(-event.movementX, -event.movementY);
    });
  }

  slide() {
    const { scrollTop, clientHeight } = this.scroller;
    if (scrollTop < this.band?.top || scrollTop + clientHeight > this.band?.bottom) this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    this.band = { top: scrollTop - clientHeight, bottom: scrollTop + 2 * clientHeight };
    const [top, bottom] = [this.band.top / this.scale - BLOCK_HEIGHT, this.band.bottom / this.scale + BLOCK_HEIGHT];
    const inBand = (shapes, make) =>
      shapes.map((shape, index) => shape.y < bottom && shape.y + shape.height > top && make(shape, index));
    const { boxes, wires, labels, blocks } = this.picture;
    this.drawing.replaceChildren();
    fill(this.drawing, {}, [
      inBand(boxes, ({ kind, ...box }) => {
        const title = svg("text", { x: box.x + box.width - 8, y: box.y + 11 }, kind);
        return svg("g", { class: `construct ${kind}` }, svg("rect", { ...box, rx: 9 }), title);
      }),
      inBand(wires, ({ isBack, path }) => svg("path", { class: isBack ? "wire back" : "wire", d: path() })),
      inBand(labels, ({ x, y, text }) => svg("text", { class: "when", x, y }, text)),
      inBand(blocks, (box, index) => this.drawBlock(box, index)),
    ]);
  }

  drawBlock(box, index) {
    const [block, [name, detail], middle] = [this.part.blocks[index], this.captions[index], box.x + box.width / 2];
    const classes = `block ${this.statusOf(block)} ${index === this.selected ? "selected" : ""}`;
    return svg(
      "g",
      { class: classes, click: () => this.choose(block.label, this) },
      svg("rect", { ...box, rx: 5 }),
      this.entered.has(index) && svg("path", { class: "arrow", d: `M${middle},${box.y}l-3.5,-6h7z` }),
      svg("text", { x: middle, y: box.y + 16 }, name),
      svg("text", { x: middle, y: box.y + 30, class: "detail" }, detail),
    );
  }

  get fittingZoom() {
    return this.picture ? Math.min(1, this.scroller.clientWidth / this.picture.width) : 1;
  }

  /** The point at the top centre stays where it is. */
  zoom(scale) {
    if (!this.picture) return;
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth } = this.scroller;
    this.scale = scale;
    fill(this.drawing, { width: this.picture.width * scale, height: this.picture.height * scale }, []);
    const across = ((scrollLeft + clientWidth / 2) * this.scroller.scrollWidth) / scrollWidth - clientWidth / 2;
    this.scroller.scrollTo(across, (scrollTop * this.scroller.scrollHeight) / scrollHeight);
    this.draw();
  }

  /** Centres a block across the pane, and down it too unless it is in sight. */
  reveal(index) {
    const box = this.picture?.blocks[index];
    if (!box) return;
    const { scrollTop, clientWidth, clientHeight } = this.scroller;
    const [top, bottom] = [box.y * this.scale, (box.y + box.height) * this.scale];
    const isInSight = top >= scrollTop && bottom <= scrollTop + clientHeight;
    const across = (box.x + box.width / 2) * this.scale - clientWidth / 2;
    this.scroller.scrollTo(across, isInSight ? scrollTop : top - clientHeight / 2);
  }

  select(label) {
    if (!this.picture) return;
    this.selected = this.part.blocks.findIndex((block) => block.label === label);
    this.reveal(this.selected);
    this.draw();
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
      span(
        "legend",
        ["removed", "changed", "added"].map((status) => span(status, status)),
      ),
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
    this.graphs = [
      new Graph("Before", before, after, "removed", choose),
      new Graph("After", after, before, "added", choose),
    ];
    this.active = this.graphs[after?.blocks.length ? 1 : 0];
    this.label = undefined;
    this.blockCode = new VirtualList("The chosen block's code", (line) => codeRow(line));
    this.blockCode.show([]);
    this.drawer = html("div", { class: "drawer" }, html("p", { class: "hint" }, "Choose a block to see its code."));
    this.element.replaceChildren(
      html(
        "div",
        { class: "graphs" },
        this.graphs.map((graph) => graph.element),
      ),
      this.drawer,
    );
    this.zoom(Math.max(LEAST_READABLE_ZOOM, this.fittingZoom));
    for (const graph of this.graphs) graph.reveal(0);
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
