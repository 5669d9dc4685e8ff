// Uses the page of `--report` in headless Chromium. SPVOPT names the program, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const inCrate = (path) => fileURLToPath(new URL(`../../crates/spvopt/${path}`, import.meta.url));
const BLUR = inCrate("examples/blur.spvasm");
const AWKWARD = inCrate("tests/showing/awkward.spvasm");
const KERNEL = inCrate("tests/showing/kernel.spvasm");

const folder = mkdtempSync(join(tmpdir(), "spvopt-"));
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs `use` on the report of a run. Any error, dialog or request is a failure. */
async function withReport(flags, use, { address = "#view=code", ...options } = {}) {
  const path = join(folder, "report.html");
  rmSync(path, { force: true });
  spawnSync(process.env.SPVOPT, [...flags, `--report=${path}`]);
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  await page.goto(pathToFileURL(path).href + address);
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const countOf = (page, selector) => page.locator(selector).count();
const choose = (page, name) => page.getByRole("button", { name }).first().click();

/** A shader of `count` selections in a row, each of which calls a function. */
function longShader(count) {
  const selection = (_, n) => `%c${n} = OpFunctionCall %bool %test  OpSelectionMerge %m${n} None
    OpBranchConditional %c${n} %t${n} %m${n}  %t${n} = OpLabel  OpKill  %m${n} = OpLabel`;
  const text = `OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main "main" %in
    OpExecutionMode %main OriginUpperLeft  OpDecorate %in BuiltIn FrontFacing
    %void = OpTypeVoid  %bool = OpTypeBool  %action = OpTypeFunction %void  %predicate = OpTypeFunction %bool
    %pointer = OpTypePointer Input %bool  %in = OpVariable %pointer Input
    %test = OpFunction %bool None %predicate  %body = OpLabel  %x = OpLoad %bool %in  OpReturnValue %x  OpFunctionEnd
    %main = OpFunction %void None %action  %entry = OpLabel
    ${Array.from({ length: count }, selection).join("\n")}
    OpReturn  OpFunctionEnd`;
  writeFileSync(join(folder, "long.spvasm"), text);
  return join(folder, "long.spvasm");
}

test("the page opens on a summary", () =>
  withReport(
    ["-O", BLUR],
    async (page) => {
      assert.match((await texts(page, ".summary tr")).join("\n"), /loops10−1/);
      assert.match((await texts(page, ".summary .refused")).join(), /branch not flattened: /);
      assert.match((await texts(page, ".summary .done")).join(), /1 × loop unrolled/);
    },
    { address: "" },
  ));

test("each pass has its size, its time and its diff", () =>
  withReport(["--inline-entry-points-exhaustive", "--eliminate-dead-functions", BLUR], async (page) => {
    const steps = await texts(page, "#steps li");
    assert.equal(steps.length, 3);
    for (const step of steps) assert.match(step, /[\d,]+ B[\d.]+ ms$/);
    await choose(page, "inline-entry-points-exhaustive");
    assert.match((await texts(page, ".row.removed")).join(), /OpFunctionCall/);
    assert.match((await texts(page, ".row.added")).join(), /SClamp/);
    await choose(page, "After");
    assert.equal(await countOf(page, ".row.removed"), 0);
    await choose(page, "Diff");
    const firstLine = async () => (await texts(page, ".row.same")).join();
    const folded = await firstLine();
    await page.locator(".fold").first().click();
    assert.notEqual(await firstLine(), folded);
  }));

test("control flow shows constructs, and a block's code", () =>
  withReport(["-O", BLUR], async (page) => {
    await choose(page, "Control flow");
    assert.deepEqual(await texts(page, '[aria-label="Before"] .construct'), ["selection", "loop", "continue"]);
    assert.deepEqual(await texts(page, '[aria-label="After"] .construct'), ["selection"]);
    await page.locator(".block.removed").first().click();
    assert.match((await texts(page, ".drawer .row.removed")).join(), /OpLoopMerge/);
  }));

test("blocks do not overlap, and no edge crosses one", async () => {
  for (const module of [BLUR, AWKWARD, KERNEL]) {
    await withReport(["-O", module], async (page) => {
      await choose(page, "Control flow");
      const collisions = await page.locator('[aria-label="Before"] svg').evaluate((drawing) => {
        const boxes = [...drawing.querySelectorAll(".block rect")].map((rect) => rect.getBBox());
        const onWires = [...drawing.querySelectorAll(".wire")].flatMap((wire) =>
          Array.from({ length: wire.getTotalLength() / 4 }, (_, step) => wire.getPointAtLength(4 * step)),
        );
        const holders = ({ x, y }) =>
          boxes.filter(
            (box) => x > box.x + 1 && x < box.x + box.width - 1 && y > box.y + 1 && y < box.y + box.height - 1,
          );
        const overlaps = boxes.filter((box) => holders({ x: box.x + 2, y: box.y + 2 }).length !== 1);
        return overlaps.length + onWires.flatMap(holders).length;
      });
      assert.equal(collisions, 0);
    });
  }
});

test("remarks stand beside their instructions if there is no source", () =>
  withReport(["-O", BLUR], async (page) => {
    await choose(page, "Remarks");
    assert.match((await texts(page, ".remarked")).join("\n"), /OpFunctionCall %float %weight.*call inlined/);
    await choose(page, "Not done");
    assert.equal(await countOf(page, ".remark.done"), 0);
    assert.ok((await countOf(page, ".remark.refused")) > 0);
  }));

test("names and source text stay text", () =>
  withReport(["-O", AWKWARD], async (page) => {
    const name = '</script><img src=x onerror=alert(1)> "&amp;\\';
    assert.equal((await texts(page, ".head b"))[0], name);
    await choose(page, "Control flow");
    assert.ok((await texts(page, "option"))[0].startsWith(name));
    await choose(page, "Remarks");
    assert.deepEqual(await texts(page, ".remarks h2"), ["<b>file</b>", `${name}as in the input`]);
    assert.equal((await texts(page, ".source .text"))[0], "</script><script>alert(2)</script>");
    assert.match((await texts(page, ".remarked"))[0], /^3for \(;;\) { \/\/ <i>the loop<\/i>.*loop not unrolled/);
    assert.equal(await countOf(page, "img, i, script"), 2);
  }));

test("the keyboard reaches every pass and view, and the address keeps the place", () =>
  withReport(["-O", BLUR], async (page) => {
    for (const key of "jj2n") await page.keyboard.press(key);
    assert.equal(await countOf(page, ".block.selected"), 2);
    await page.reload();
    assert.equal(await page.locator("#steps button").nth(2).getAttribute("aria-current"), "true");
    assert.deepEqual(await texts(page, '#views [aria-pressed="true"]'), ["Control flow"]);
    await page.keyboard.type("/opkill");
    assert.deepEqual(await texts(page, "output"), ["0 lines"]);
    await page.keyboard.press("Escape");
    for (const key of "3n2nj1n3n2nj1n3n2nj1n") await page.keyboard.press(key);
    assert.equal(await countOf(page, ".row.current"), 1);
  }));

test("a failed run shows the error and the pass", () =>
  withReport(["-O", "--merge-blocks", "--specialize=7=1", BLUR], async (page) => {
    assert.match((await texts(page, "#notices .error"))[0], /^Error: specialize/);
    assert.match((await texts(page, "#steps li")).at(-1), /^specializefailed/);
  }));

test("a long module is drawn only as far as it is seen", () =>
  withReport(["--inline-entry-points-exhaustive", longShader(1000)], async (page) => {
    assert.ok((await countOf(page, ".row")) < 200);
    await page.getByRole("searchbox").fill("OpMemoryModel");
    assert.match((await texts(page, ".row.current"))[0], /OpMemoryModel Logical/);
    await choose(page, "Control flow");
    assert.ok((await countOf(page, ".block")) < 200);
    await page.locator('[aria-label="After"]').evaluate((pane) => pane.scrollTo(0, pane.scrollHeight));
    await page.getByText("1 op, Return").waitFor();
    await choose(page, "Remarks");
    const shown = await countOf(page, ".line");
    assert.ok(shown <= 200);
    await page.locator(".more").scrollIntoViewIfNeeded();
    await page.locator(".line").nth(shown).waitFor();
  }));

test("a narrow, dark window holds every view", () =>
  withReport(
    ["-O", BLUR],
    async (page) => {
      for (const key of "0123") {
        await page.keyboard.press(key);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
        assert.ok((await page.locator("#view").boundingBox()).height > 300);
      }
      const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
      assert.ok((await red()) < 64);
      await choose(page, "light and dark");
      assert.equal(await red(), 255);
    },
    { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
  ));
