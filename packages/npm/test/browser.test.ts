// The package in headless Chromium, as it is installed and as a bundler leaves it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { chromium, type Page } from "playwright-core";
import type * as Spvopt from "spvopt";
import { build, preview } from "vite";
import { example, native } from "./support.js";

declare const spvopt: typeof Spvopt;

const paths = process.env.MODULES?.split("\n").filter((path) => path !== "") ?? [];
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
await build({ root: "page", base: "./", logLevel: "error", build: { outDir: "../bundled" } });
const server = await preview({
  appType: "mpa",
  logLevel: "error",
  build: { outDir: "." },
  preview: { host: "127.0.0.1", port: 0 },
});
after(() => Promise.all([browser.close(), server.close()]));

async function open(path: string): Promise<Page> {
  const page = await browser.newPage();
  await page.goto(new URL(path, server.resolvedUrls?.local[0]).href);
  return page;
}

async function optimizeIn(page: Page, module: Uint8Array): Promise<Uint8Array | string> {
  const output = await page.evaluate((base64) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    return btoa(Array.from(spvopt.optimize(bytes), (byte) => String.fromCharCode(byte)).join(""));
  }, Buffer.from(module).toString("base64"));
  return new Uint8Array(Buffer.from(output, "base64"));
}

test(`with no bundler, the output is the native program's, on ${paths.length + 1} modules`, async () => {
  const page = await open("page/index.html");
  await page.evaluate(() => Promise.all([spvopt.init(), spvopt.init()]));
  for (const module of [example("blur"), ...paths.map((path) => readFileSync(path))]) {
    assert.deepEqual(await optimizeIn(page, module), native(module, "-O"));
  }
});

test("a bundler finds the WebAssembly", async () => {
  const page = await open("bundled/index.html");
  await page.evaluate(() => spvopt.init());
  assert.deepEqual(await optimizeIn(page, example("sum")), native(example("sum"), "-O"));
});

test("a call before init says so, and a failed init can be tried again", async () => {
  const page = await open("page/index.html");
  await assert.rejects(optimizeIn(page, example("sum")), /await init\(\) first/);
  const load = (url: string) => page.evaluate((from) => spvopt.init(from), url);
  await assert.rejects(load("missing.wasm"), /cannot load spvopt.wasm: status 404 from .*missing.wasm/);
  await assert.rejects(load("index.html"), /cannot load spvopt.wasm: .*magic/);
  await page.evaluate(() => spvopt.init(fetch("/node_modules/spvopt/dist/spvopt.wasm")));
  assert.deepEqual(await optimizeIn(page, example("sum")), native(example("sum"), "-O"));
});
