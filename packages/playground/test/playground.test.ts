// Uses the built page in headless Chromium. SPVOPT names the native program, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";

const example = (name: string) =>
  readFileSync(new URL(`../../../crates/spvopt/examples/${name}`, import.meta.url), "utf8");
const [BLUR, SUM] = [example("blur.spvasm"), example("sum.spvasm")];
/** These keep the worker busy until it is stopped. */
const ENDLESS = "--specialize=TERMS=100000000 --verify --seeds=1000000 --fuel=1000000000000";
/** Enough for a machine that is busy with builds. */
const PATIENCE_MILLISECONDS = 120_000;

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

function native(input: string | Buffer, ...words: string[]) {
  return spawnSync(process.env.SPVOPT ?? assert.fail("set SPVOPT"), [...words, "-o", "-"], { input });
}

/** Opens the page from the disk. Any error, dialog or request for more is a failure. */
async function withPage(use: (page: Page) => Promise<void>, options: BrowserContextOptions = {}): Promise<void> {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(PATIENCE_MILLISECONDS);
  const address = new URL("../dist/index.html", import.meta.url).href;
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on(
    "request",
    (request) => request.url() === address || /^(blob|data):/.test(request.url()) || faults.push(request.url()),
  );
  await page.goto(address);
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}

const finished = (page: Page) => page.locator("[data-state=done]").waitFor();
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const report = (page: Page) => page.getByTitle("Report").contentFrame();
const paste = (page: Page, text: string) => page.getByLabel("paste assembly").fill(text);
const typeFlags = (page: Page, text: string) => page.getByLabel("More flags").fill(text);

async function download(page: Page, link = "Download .spv") {
  await finished(page);
  const [saved] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: link }).click()]);
  return { name: saved.suggestedFilename(), contents: readFileSync(await saved.path()) };
}

async function shownError(page: Page): Promise<string> {
  await finished(page);
  assert.equal(await page.getByRole("link", { name: "Download" }).count(), 0);
  return `${await page.locator("#message").innerText()}\n`;
}

test("an example gives a report that works, and the native program's module", () =>
  withPage(async (page) => {
    await press(page, "Blur");
    const { stdout } = native(BLUR, "-O");
    assert.deepEqual(await download(page), { name: "blur.opt.spv", contents: stdout });
    assert.deepEqual((await download(page, "Assembly")).contents, native(stdout, "dis").stdout);
    assert.match(String((await download(page, "Report")).contents), /<title>spvopt report/);
    assert.match(await page.getByRole("status").innerText(), /^2,548 → [\d,]+ bytes −\d+%$/);
    await report(page).getByRole("button", { name: "Remarks" }).click();
    await report(page).getByText("unrolled").first().waitFor();

    await press(page, "Sum");
    await report(page).getByText("sum.spvasm").first().waitFor();
    assert.match(await report(page).locator("#views [aria-pressed=true]").innerText(), /^Remarks/);
  }));

test("flags and constants are applied", () =>
  withPage(async (page) => {
    await press(page, "Try an example");
    assert.equal(await page.getByLabel("TERMS id 0 · u32").getAttribute("placeholder"), "default: 4");
    await page.getByLabel("TERMS").fill("3");
    await page.getByLabel("AVERAGE").selectOption("true");
    await page.getByRole("radio", { name: "-Oz" }).check();
    await page.getByLabel("Target environment").selectOption("vulkan1.2");
    await page.getByLabel("Verify").check();
    await page.locator("summary").click();
    await page.getByRole("button", { name: /^--strip-debug / }).click();
    const flags = ["--specialize=0=3,1=true", "--strip-debug", "-Oz", "--target-env=vulkan1.2", "--verify"];
    assert.deepEqual((await download(page)).contents, native(SUM, ...flags).stdout);
    assert.equal(await report(page).locator("#command").innerText(), `spvopt ${flags.join(" ")} sum.spvasm`);
    await report(page).getByText("Verified").waitFor();
  }));

test("a value outlasts a slip in the text, and goes with its constant", () =>
  withPage(async (page) => {
    await press(page, "Sum");
    await page.getByLabel("TERMS").fill("2");
    await paste(page, `${SUM} OpOops`);
    assert.match(await shownError(page), /OpOops/);
    await paste(page, SUM);
    assert.deepEqual((await download(page)).contents, native(SUM, "--specialize=0=2", "-O").stdout);
    await paste(page, BLUR);
    assert.deepEqual((await download(page)).contents, native(BLUR, "-O").stdout);
    await page.getByText("This module has none").waitFor();
    await paste(page, "");
    await page.getByRole("button", { name: "Try an example" }).waitFor();
  }));

test("a file can be chosen or dropped", () =>
  withPage(async (page) => {
    const [blur, sum] = [native(BLUR, "as").stdout, native(SUM, "as").stdout];
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Choose a file")]);
    await chooser.setFiles({ name: "a.spv", mimeType: "application/octet-stream", buffer: blur });
    assert.deepEqual(await download(page), { name: "a.opt.spv", contents: native(blur, "-O").stdout });

    const dataTransfer = await page.evaluateHandle(
      (bytes) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "b.spv"));
        return transfer;
      },
      [...sum],
    );
    await report(page)
      .locator("main")
      .evaluate((main) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([], "b.spv"));
        main.dispatchEvent(new DragEvent("dragenter", { bubbles: true, dataTransfer: transfer }));
      });
    await page.locator(".dragging").waitFor();
    await page.dispatchEvent("main", "drop", { dataTransfer });
    await page.getByLabel("TERMS").waitFor();
    assert.deepEqual(await download(page), { name: "b.opt.spv", contents: native(sum, "-O").stdout });
  }));

test("bad input gets the command line's message", () =>
  withPage(async (page) => {
    const misspelt = BLUR.replace("OpIAdd", "OpAdd");
    for (const text of ["#version 450\nvoid main() {}", SUM.replace("OpFAdd", "OpIAdd"), misspelt]) {
      await paste(page, text);
      assert.equal(await shownError(page), String(native(text, "-O").stderr));
    }
    await press(page, "Show the place");
    const selection = (editor: HTMLTextAreaElement) => editor.value.slice(editor.selectionStart, editor.selectionEnd);
    assert.equal(await page.locator(":focus").evaluate(selection), "OpAdd");

    await press(page, "Sum");
    await page.getByLabel("TERMS").fill("-1");
    assert.equal(await shownError(page), String(native(SUM, "--specialize=0=-1", "-O").stderr));
    await typeFlags(page, "--strip-debgu");
    assert.equal(await shownError(page), String(native(SUM, "--strip-debgu").stderr));
    await typeFlags(page, '"open');
    assert.match(await shownError(page), /the flags cannot be read/);
  }));

test("names from a module stay text", () =>
  withPage(async (page) => {
    const name = "</script><img src=x onerror=alert(1)>";
    const buffer = Buffer.from(SUM.replace('"TERMS"', `"${name}"`));
    await page.locator("#file").setInputFiles({ name: "<b>.spvasm", mimeType: "text/plain", buffer });
    await page.getByLabel(name).fill("x");
    assert.ok((await shownError(page)).includes(name));
    assert.equal(await report(page).locator("#title").innerText(), "<b>.spvasm");
    assert.equal((await page.locator("img, b").count()) + (await report(page).locator("img").count()), 0);
  }));

test("a long run leaves the page usable, and can be cancelled or overtaken", () =>
  withPage(async (page) => {
    await typeFlags(page, ENDLESS);
    await press(page, "Sum");
    await page.getByLabel("TERMS").waitFor();
    await press(page, "Cancel");
    assert.equal(await page.getByRole("status").innerText(), "Cancelled");
    assert.equal(await page.locator(":focus").innerText(), "Run again");
    await page.keyboard.press("Enter");
    assert.equal(await page.getByRole("status").innerText(), "Optimizing…");
    await typeFlags(page, "--strip-debug");
    assert.deepEqual((await download(page)).contents, native(SUM, "--strip-debug", "-O").stdout);
    await typeFlags(page, ENDLESS);
    assert.equal(await page.getByRole("link").count(), 0);
  }));

test("the keyboard reaches everything", () =>
  withPage(async (page) => {
    const keys = async (...all: string[]) => {
      for (const key of all) await page.keyboard.press(key);
    };
    await keys("Tab", "Tab", "Tab", "Enter");
    await page.getByLabel("TERMS").waitFor();
    await keys("Tab", "Tab", "ArrowRight", "Tab", "Tab", "Tab", "Tab", "Tab", "2", "Enter");
    await finished(page);
    const [saved] = await Promise.all([page.waitForEvent("download"), keys("Tab", "Tab", "Enter")]);
    assert.deepEqual(readFileSync(await saved.path()), native(SUM, "--specialize=0=2", "-Os").stdout);
  }));

test("it fits a phone, in the dark", () =>
  withPage(
    async (page) => {
      await paste(page, SUM.replace('"TERMS"', `"${"LONG".repeat(40)}"`));
      await report(page).getByText("pasted.spvasm").first().waitFor({ state: "attached" });
      assert.equal(await page.evaluate(() => scrollY), 0);
      assert.ok(Number((await page.getByRole("status").boundingBox())?.y) < 700);
      await page.locator("summary").click();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      const background = (body: HTMLElement) => getComputedStyle(body).backgroundColor;
      assert.equal(await page.locator("body").evaluate(background), "rgb(20, 23, 28)");
    },
    { viewport: { width: 360, height: 700 }, colorScheme: "dark" },
  ));
