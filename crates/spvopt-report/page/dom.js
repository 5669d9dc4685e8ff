// Building elements. Strings only ever become text nodes and attribute values, never markup.

const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en").format;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** A function among the attributes is a listener. A child may be a list, or false for none. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const span = (className, ...children) => html("span", { class: className }, children);
const empty = (text) => html("p", { class: "empty" }, text);
const button = (label, title, click) => html("button", { title, "aria-label": title, click }, label);

/** A row of buttons of which one is pressed. */
function segmented(title, labels, chosen, choose) {
  const buttons = labels.map((label) => {
    const click = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other.textContent === label);
      choose(label);
    };
    return html("button", { "aria-pressed": label === chosen, click }, label);
  });
  return html("div", { class: "segmented", role: "group", "aria-label": title }, buttons);
}

function dropdown(title, labels, chosen, choose) {
  const options = labels.map((label) => html("option", {}, clipped(label, 80)));
  const select = html("select", { "aria-label": title, change: () => choose(select.selectedIndex) }, options);
  select.selectedIndex = chosen;
  return select;
}

/** A scrolling list of rows of one height, of which only those in sight exist. */
class VirtualList {
  static ROW_HEIGHT = 20;
  static SPARE_ROWS = 20;

  constructor(title, render) {
    this.render = render;
    this.rows = [];
    this.inSight = html("div", { class: "in-sight" });
    this.spacer = html("div", {}, this.inSight);
    const attributes = { class: "code", tabindex: 0, role: "region", "aria-label": title, scroll: () => this.slide() };
    this.element = html("div", attributes, this.spacer);
    new ResizeObserver(() => this.slide()).observe(this.element);
  }

  show(rows) {
    this.rows = rows;
    this.spacer.style.height = `${rows.length * VirtualList.ROW_HEIGHT}px`;
    this.redraw();
  }

  redraw() {
    this.drawn = new Map();
    this.inSight.replaceChildren();
    this.slide();
  }

  get topRow() {
    return Math.round(this.element.scrollTop / VirtualList.ROW_HEIGHT);
  }

  scrollTo(row) {
    this.element.scrollTop = row * VirtualList.ROW_HEIGHT;
    this.slide();
  }

  /** Rows that stay in sight are left alone, so that they keep the selection and the focus. */
  slide() {
    const { ROW_HEIGHT, SPARE_ROWS } = VirtualList;
    const first = Math.max(0, this.topRow - SPARE_ROWS);
    const end = Math.min(this.rows.length, this.topRow + this.element.clientHeight / ROW_HEIGHT + SPARE_ROWS);
    for (const [index, node] of this.drawn) {
      if (index >= first && index < end) continue;
      node.remove();
      this.drawn.delete(index);
    }
    let previous = null;
    for (let index = first; index < end; index++) {
      if (!this.drawn.has(index)) {
        this.drawn.set(index, this.render(this.rows[index], index));
        this.inSight.insertBefore(this.drawn.get(index), previous ? previous.nextSibling : this.inSight.firstChild);
      }
      previous = this.drawn.get(index);
    }
    this.inSight.style.top = `${first * ROW_HEIGHT}px`;
  }
}

/** Elements for a long list, made a batch at a time as the end of the last batch comes into sight. */
function lazily(items, render) {
  const BATCH = 200;
  const batch = items.slice(0, BATCH).map(render);
  if (items.length <= BATCH) return batch;
  const marker = html("div", { class: "more" }, "…");
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    marker.replaceWith(...lazily(items.slice(BATCH), render));
  });
  observer.observe(marker);
  return [...batch, marker];
}
