// Places a function's blocks and edges.
//
// Each construct is laid out alone, in rows, and is then one item of its parent: a box that is entered at the top and
// has a port at the bottom for each block outside that it leads to. Edges to one target run together as a wire, which
// takes up room in each row that it passes. Edges that lead back run up the left side.
//
// An item is { left, right, height, ports, draw }, measured from the point where it is entered.

const CHARACTER_WIDTH = 6.7;
const BLOCK_HEIGHT = 38;
const PADDING = 14;
const ROW_GAP = 24;
const WIRE_ROOM = 8;
const LABEL_ROOM = 10;
const TITLE_ROOM = 76;

/** Returns { width, height, boxes, blocks, wires, labels }. `captions` gives the lines of text in each block. */
function layOut(part, captions) {
  const [members, headers] = [new Map([[null, []]]), new Map()];
  part.blocks.forEach((block, index) => {
    let [member, home] = [{ block: index }, block.construct];
    for (; !members.has(home); [member, home] = [{ construct: home }, part.constructs[home].parent]) {
      members.set(home, [member]);
      headers.set(home, index);
    }
    members.get(home).push(member);
  });

  // Going backward does each construct before its parent, with no recursion.
  const boxes = new Map();
  const itemOf = ({ block, construct }) => {
    return boxes.get(construct) ?? blockItem(edgesOf(part, block, headers), block, captions[block]);
  };
  for (let index = part.constructs.length - 1; index >= 0; index--) {
    if (members.has(index)) boxes.set(index, regionItem(members.get(index).map(itemOf), part.constructs[index].kind));
  }
  const whole = regionItem(members.get(null).map(itemOf));
  const picture = {
    width: whole.right - whole.left,
    height: whole.height,
    boxes: [],
    blocks: [],
    wires: [],
    labels: [],
  };
  const pending = [[whole, -whole.left, 0]];
  for (const [item, x, y] of pending) item.draw(picture, x, y, pending);
  return picture;
}

/** Unreachable code may branch into the middle of a construct. No wire can show that, so the label names the target. */
function edgesOf({ blocks, constructs }, source, headers) {
  return blocks[source].targets.map(([target, when]) => {
    let [entered, around] = [blocks[target].construct, blocks[source].construct];
    while (headers.get(entered) === target) entered = constructs[entered].parent;
    while (around !== null && around !== entered) around = constructs[around].parent;
    const label = when === "true" ? "T" : when === "false" ? "F" : clipped(when, 12);
    return around === entered ? { target, label } : { label: `${label} to ${blocks[target].label}`.trim() };
  });
}

// The steps of a wire are the commands of an SVG path.
const straightWire = (isBack, x, from, to) => ({
  isBack,
  steps: [
    ["M", x, from],
    ["L", x, to],
  ],
});

function placedWire({ isBack, steps }, originX, originY) {
  const moved = (value, index) => value + (index % 2 ? originY : originX);
  const levels = steps.map((step) => originY + step.at(-1));
  const path = () => steps.map(([command, ...values]) => command + values.map(moved)).join("");
  return { isBack, path, y: Math.min(...levels), height: Math.max(...levels) - Math.min(...levels) };
}

function blockItem(edges, index, caption) {
  const labels = edges.map((edge) => edge.label);
  const pitch = labels.reduce((widest, label) => Math.max(widest, label.length), 3) * CHARACTER_WIDTH + WIRE_ROOM;
  const textWidth = Math.max(...caption.map((line) => line.length)) * CHARACTER_WIDTH;
  const width = Math.max(textWidth + PADDING, pitch * labels.length);
  const ports = edges.map(({ target }, place) => {
    return { target, x: (place - (labels.length - 1) / 2) * pitch, isBack: target <= index };
  });
  const height = BLOCK_HEIGHT + (labels.some(Boolean) ? LABEL_ROOM : 0);
  const draw = (picture, x, y) => {
    picture.blocks[index] = { x: x - width / 2, y, width, height: BLOCK_HEIGHT };
    ports.forEach((port, place) => {
      if (!labels[place]) return;
      picture.labels.push({ x: x + port.x + 4, y: y + height, height: 0, text: labels[place] });
      picture.wires.push(placedWire(straightWire(port.isBack, port.x, BLOCK_HEIGHT, height), x, y));
    });
  };
  const wired = ports.filter((port) => port.target !== undefined);
  return { left: -width / 2, right: width / 2, height, ports: wired, blocks: [index], draw };
}

/** Puts each item one row below the last that leads to it. One that nothing leads to goes below all before it. */
function inRows(items, owners) {
  const rows = [];
  items.forEach((item, order) => Object.assign(item, { order, row: 0 }));
  for (const item of items) {
    item.row ||= rows.length;
    (rows[item.row] ??= []).push(item);
    for (const next of item.ports.map((port) => owners.get(port.target))) {
      if (next?.order > item.order) next.row = Math.max(next.row, item.row + 1);
    }
  }
  return rows;
}

/** Sets each cell's `x` as near to where it is `wanted` as its neighbours allow. Heavier cells give way less. */
function spread(cells) {
  const groups = [];
  let offset = 0;
  for (const cell of cells) {
    cell.x = offset - cell.left;
    offset = cell.x + cell.right + PADDING;
    let group = { size: 1, weight: cell.weight, shift: cell.wanted - cell.x };
    while (groups.at(-1)?.shift > group.shift) {
      const other = groups.pop();
      const weight = other.weight + group.weight;
      const shift = (other.shift * other.weight + group.shift * group.weight) / weight;
      group = { size: other.size + group.size, weight, shift };
    }
    groups.push(group);
  }
  const shifts = groups.flatMap((group) => new Array(group.size).fill(group.shift));
  cells.forEach((cell, index) => (cell.x += shifts[index]));
}

/** The items of a row, and a cell for each target that the `ends` above it lead past the row to. */
function arrangeRow(items, ends, owners) {
  const cells = new Map(
    items.map((item) => [item, { item, left: item.left, right: item.right, weight: 1e4, ends: [] }]),
  );
  for (const end of ends) {
    const key = cells.has(owners.get(end.target)) ? owners.get(end.target) : end.target;
    if (!cells.has(key)) cells.set(key, { left: 0, right: 0, weight: 1, ends: [] });
    cells.get(key).ends.push(end);
  }
  for (const cell of cells.values()) cell.wanted = sum(cell.ends, (end) => end.x) / (cell.ends.length || 1);
  const ordered = [...cells.values()].sort((a, b) => a.wanted - b.wanted);
  for (const cell of ordered) {
    // A lone item stays on the axis, and so does the way out of a construct if it can.
    const xs = cell.ends.map((end) => end.x).sort((a, b) => a - b);
    if (cell.item && items.length === 1) cell.wanted = 0;
    else if (!items.length) cell.wanted = ordered.length === 1 ? 0 : Math.max(xs[0], Math.min(0, xs.at(-1)));
    else if (!cell.item) cell.wanted = cell.ends.find((end) => end.isWire)?.x ?? cell.wanted;
  }
  spread(ordered);
  return ordered;
}

function regionItem(items, kind) {
  const owners = new Map(items.flatMap((item) => item.blocks.map((block) => [block, item])));
  const [wires, backEdges] = [[], []];
  const line = (isBack, x, from, to) => from < to && wires.push(straightWire(isBack, x, from, to));
  let [left, right, y, ends] = [0, kind ? TITLE_ROOM : 0, 0, []];

  for (const row of [...inRows(items, owners), []]) {
    const cells = arrangeRow(row, ends, owners);
    const sway = cells.reduce(
      (most, cell) => cell.ends.reduce((m, end) => Math.max(m, Math.abs(end.x - cell.x)), most),
      0,
    );
    const top = y === 0 ? PADDING : y + (row.length ? ROW_GAP : PADDING) + Math.min(sway / 6, 4 * ROW_GAP);
    const bottom = top + row.reduce((tallest, item) => Math.max(tallest, item.height), 0);
    const middle = (y + top) / 2;
    ends = [];
    for (const { item, x, ends: above, ...cell } of cells) {
      [left, right] = [Math.min(left, x + cell.left), Math.max(right, x + cell.right)];
      for (const end of above) {
        wires.push({
          isBack: end.isBack,
          steps: [
            ["M", end.x, y],
            ["C", end.x, middle, x, middle, x, top],
          ],
        });
      }
      if (item) Object.assign(item, { x, y: top });
      for (const port of item?.ports ?? [{ ...above[0], x: 0, isWire: true }]) {
        const end = { target: port.target, isBack: port.isBack, x: x + port.x, isWire: !item };
        line(end.isBack, end.x, top + (item?.height ?? 0), bottom);
        const owner = owners.get(port.target);
        if (item && owner?.order <= item.order) backEdges.push({ x: end.x, y: bottom, owner });
        else ends.push(end);
      }
    }
    y = bottom;
  }
  if (kind && !owners.has(0)) line(false, items[0].x, 0, PADDING);

  const lanes = new Map();
  for (const { x, y, owner } of backEdges) {
    if (!lanes.has(owner)) lanes.set(owner, (left -= PADDING));
    const [lane, below, above] = [lanes.get(owner), y + WIRE_ROOM, owner.y - WIRE_ROOM];
    const steps = [
      ["M", x, y],
      ["Q", x, below, x - WIRE_ROOM, below],
      ["L", lane + WIRE_ROOM, below],
      ["Q", lane, below, lane, y],
    ];
    steps.push(
      ["L", lane, owner.y],
      ["Q", lane, above, lane + WIRE_ROOM, above],
      ["L", owner.x, above],
      ["L", owner.x, owner.y],
    );
    wires.push({ isBack: true, steps });
  }
  [left, right] = [left - PADDING, right + PADDING];

  const draw = (picture, originX, originY, pending) => {
    if (kind) picture.boxes.push({ kind, x: originX + left, y: originY, width: right - left, height: y });
    for (const wire of wires) picture.wires.push(placedWire(wire, originX, originY));
    for (const item of items) pending.push([item, originX + item.x, originY + item.y]);
  };
  return { left, right, height: y, ports: ends, blocks: [...owners.keys()], draw };
}
