// Loading the WebAssembly, and keeping an instance of it ready.

import { SpvoptError } from "./error.js";
import { Instance, type Reply, type Request } from "./instance.js";

let compiled: WebAssembly.Module | undefined;
let compiling: Promise<WebAssembly.Module> | undefined;
let readFile: ((url: URL) => Uint8Array<ArrayBuffer>) | undefined;
let instance: Instance | undefined;

/** Bundlers look for this very expression, and copy the file. */
const ownFile = () => new URL("./spvopt.wasm", import.meta.url);

/** @internal Makes `init` needless, where files can be read without waiting. */
export function loadOnFirstUse(read: typeof readFile): void {
  readFile = read;
}

/**
 * Loads the WebAssembly. A browser must await this before any other call; Node need not.
 *
 * @param source Where `spvopt.wasm` is, if not beside this script: a URL, a `Response`, the file's bytes or a compiled
 * `WebAssembly.Module`. Once a call has succeeded, later ones do nothing.
 */
export async function init(source?: string | object): Promise<void> {
  if (compiled) return;
  try {
    compiled = await (compiling ??= compile(source ?? ownFile()));
  } catch (cause) {
    compiling = undefined;
    throw new Error(`cannot load spvopt.wasm: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }
}

async function compile(source: string | object): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  return WebAssembly.compile(await contents(source));
}

async function contents(source: unknown): Promise<BufferSource> {
  if (readFile && source instanceof URL && source.protocol === "file:") return readFile(source);
  const found = typeof source === "string" || source instanceof URL ? await fetch(source) : await source;
  if (!(found instanceof Response)) return found as BufferSource;
  if (!found.ok) throw new Error(`status ${found.status} from ${found.url}`);
  return found.arrayBuffer();
}

/** @internal The instance that takes calls. One that has trapped is replaced. */
export function currentInstance(): Instance {
  if (!instance || instance.hasTrapped) {
    compiled ??= readFile && new WebAssembly.Module(readFile(ownFile()));
    if (!compiled) throw new Error("spvopt is not loaded yet: await init() first");
    instance = new Instance(compiled);
  }
  return instance;
}

/** @internal Warnings come once the WebAssembly has returned, so `onWarning` may throw or call back in. */
export function call(request: Request, inputs: readonly Uint8Array[] = [], onWarning = warnOnConsole): Reply {
  const reply = currentInstance().call(request, inputs);
  for (const warning of reply.warnings) onWarning(warning);
  if (reply.error) throw new SpvoptError(reply.error);
  return reply;
}

/** @internal */
export function warnOnConsole(message: string): void {
  console.warn(`spvopt: warning: ${message}`);
}
