// The run, as `src/data.rs` describes it.
//
// lines    The text of each distinct instruction.
// parts    Each distinct state of a function or of the declarations: { id, name, lines, blocks, constructs }.
//          A block is [start, end, construct, [[target, when]]], and a construct is [kind, parent].
// steps    For each pass: { name, milliseconds, bytes, changes, remarks, problem }.
// changes  For each part: [before, after, hunks]. A hunk is [start, end] before, and then [start, end] after.
// sources  For each file: [name, [[number, text]]].

const run = JSON.parse(byId("data").textContent);

const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const textOf = (part, index) => run.lines[part.lines[index]];
const resultOf = (line) => /^%\w+(?= = )/.exec(line)?.[0];

for (const part of run.parts) {
  part.blocks = part.blocks.map(([start, end, construct, targets]) => {
    return { start, end, construct, targets, label: resultOf(textOf(part, start)) };
  });
  part.constructs = part.constructs.map(([kind, parent]) => ({ kind, parent }));
}

/** The functions come first, since that is where most happens. */
function readChanges(changes) {
  const read = changes.map(([beforeIndex, afterIndex, hunks]) => {
    const [before, after] = [run.parts[beforeIndex], run.parts[afterIndex]];
    const { id, name } = after ?? before;
    const removed = sum(hunks, ([start, end]) => end - start);
    const added = sum(hunks, ([, , start, end]) => end - start);
    const status = !after ? "removed" : !before ? "added" : hunks.length ? "changed" : "unchanged";
    return { id, name, before, after, hunks, removed, added, status };
  });
  return [...read.filter((change) => change.id !== null), ...read.filter((change) => change.id === null)];
}

function measure(parts, bytes) {
  return {
    bytes,
    instructions: sum(parts, (part) => part.lines.length),
    functions: parts.filter((part) => part.id !== null).length,
    blocks: sum(parts, (part) => part.blocks.length),
    loops: sum(parts, (part) => part.constructs.filter((construct) => construct.kind === "loop").length),
  };
}

function readStep(step, bytesBefore) {
  const changes = readChanges(step.changes);
  const before = measure(
    changes.flatMap((change) => change.before ?? []),
    bytesBefore,
  );
  const after = measure(
    changes.flatMap((change) => change.after ?? []),
    step.bytes,
  );
  return { ...step, changes, before, after, isIdle: changes.every((change) => change.status === "unchanged") };
}

const wholeRun = readStep(
  {
    name: "Whole run",
    milliseconds: sum(run.steps, (step) => step.milliseconds),
    bytes: run.steps.at(-1)?.bytes ?? run.bytes,
    changes: run.changes,
    remarks: run.steps.flatMap((step) => step.remarks),
  },
  run.bytes,
);
const steps = [wholeRun, ...run.steps.map((step, index) => readStep(step, run.steps[index - 1]?.bytes ?? run.bytes))];

/** Every line of a change in the order of a diff: { kind, text, before, after }, with its index on each side. */
function diffLines({ before, after, hunks }) {
  const lines = [];
  let [a, b] = [0, 0];
  const sameUntil = (end) => {
    while (a < end) lines.push({ kind: "same", text: textOf(before, a), before: a++, after: b++ });
  };
  for (const [start, end, , afterEnd] of hunks) {
    sameUntil(start);
    while (a < end) lines.push({ kind: "removed", text: textOf(before, a), before: a++ });
    while (b < afterEnd) lines.push({ kind: "added", text: textOf(after, b), after: b++ });
  }
  sameUntil(before?.lines.length ?? 0);
  return lines;
}

/** The items, with each long run that is far from any notable one replaced by { kind: "fold", items }. */
function folded(items, isNotable, context) {
  const SHORTEST_FOLD = 4;
  const isNear = new Array(items.length).fill(false);
  items.forEach(
    (item, index) => isNotable(item) && isNear.fill(true, Math.max(0, index - context), index + context + 1),
  );
  const rows = [];
  for (let index = 0; index < items.length;) {
    const nextNear = isNear.indexOf(true, index);
    const end = nextNear < 0 ? items.length : nextNear;
    if (end - index < SHORTEST_FOLD) {
      rows.push(items[index++]);
    } else {
      rows.push({ kind: "fold", items: items.slice(index, end) });
      index = end;
    }
  }
  return rows;
}
