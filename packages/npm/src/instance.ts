// One instance of the WebAssembly. `host.rs` in the crate spvopt-wasm is the other side of this file.

import { SpvoptError, type Failure } from "./error.js";

interface Exports {
  memory: WebAssembly.Memory;
  add_input(length: number): number;
  call(): void;
}

/** One of the variants of `Request` in the crate. */
export type Request = Record<string, object>;

export interface Reply {
  value: unknown;
  bytes: Uint8Array<ArrayBuffer>;
  warnings: string[];
  error?: Failure;
}

export class Instance {
  /** A trap abandons the Rust code wherever it was, so nothing in that memory can be used again. */
  hasTrapped = false;
  readonly #exports: Exports;
  #outputs: Uint8Array<ArrayBuffer>[] = [];
  #panic: string | undefined;

  constructor(module: WebAssembly.Module) {
    const host = {
      add_output: (address: number, length: number) => this.#outputs.push(this.#memory(address, length).slice()),
      note_panic: (address: number, length: number) => (this.#panic = textOf(this.#memory(address, length))),
      milliseconds: () => performance.now(),
    };
    this.#exports = new WebAssembly.Instance(module, { host }).exports as unknown as Exports;
  }

  call(request: Request, inputs: readonly Uint8Array[]): Reply {
    const json = new TextEncoder().encode(JSON.stringify(request));
    try {
      for (const input of [...inputs, json]) {
        this.#memory(this.#exports.add_input(input.length), input.length).set(input);
      }
      this.#exports.call();
    } catch (cause) {
      this.hasTrapped = true;
      throw new SpvoptError(this.#explain(cause), { cause });
    }
    const [reply, bytes] = this.#outputs.splice(0);
    const withoutNulls = (_: string, value: unknown) => value ?? undefined;
    return { ...(JSON.parse(textOf(reply), withoutNulls) as Reply), bytes: bytes ?? new Uint8Array() };
  }

  /** Addresses arrive signed, and the buffer is another whenever the memory has grown. */
  #memory(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, address >>> 0, length >>> 0);
  }

  #explain(cause: unknown): Failure {
    if (this.#panic !== undefined) return { kind: "internal", message: this.#panic };
    // Rust stops without a panic only when an allocation fails.
    if (cause instanceof WebAssembly.RuntimeError && /unreachable/i.test(cause.message)) {
      return { kind: "limit-exceeded", message: "out of memory: this needs more than WebAssembly is given" };
    }
    return { kind: "internal", message: `internal failure: ${String(cause)}` };
  }
}

export function textOf(bytes: Uint8Array | undefined): string {
  return new TextDecoder().decode(bytes);
}
