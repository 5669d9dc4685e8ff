import { defineConfig, type Plugin } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

/** The browser itself then refuses any request that would leave the page. The report's frame inherits this. */
const POLICY = [
  "default-src 'none'",
  "script-src 'unsafe-inline' 'wasm-unsafe-eval'",
  "style-src 'unsafe-inline'",
  "worker-src blob:",
  "frame-src blob:",
  "connect-src data:",
  "img-src data:",
  "form-action 'none'",
  "base-uri 'none'",
];

const offline: Plugin = {
  name: "offline",
  apply: "build",
  transformIndexHtml: (html) =>
    html.replace("<title>", `<meta http-equiv="Content-Security-Policy" content="${POLICY.join("; ")}" /><title>`),
};

// The page is one file, with the worker and the WebAssembly inside, so it also opens from a disk.
export default defineConfig({
  plugins: [viteSingleFile(), offline],
  build: { modulePreload: false, target: "es2022", cssTarget: "chrome123" },
  server: { fs: { allow: ["..", "../../crates/spvopt/examples"] } },
});
