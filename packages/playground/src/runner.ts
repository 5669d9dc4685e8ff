import type { Choices, Finding, Job } from "./messages.js";
import OptimizingWorker from "./worker.js?worker&inline";

/** Runs one job at a time in a worker. Nothing is heard of a job once it is cancelled, or another has begun. */
export class Runner {
  readonly #hear: (message: Choices | Finding) => void;
  #worker: Worker;
  #isBusy = false;

  constructor(hear: (message: Choices | Finding) => void) {
    this.#hear = hear;
    this.#worker = this.#startWorker();
  }

  run(job: Job): void {
    this.cancel();
    this.#isBusy = true;
    this.#worker.postMessage(job);
  }

  /** WebAssembly cannot be interrupted, so a busy worker is replaced. */
  cancel(): void {
    if (!this.#isBusy) return;
    this.#worker.terminate();
    this.#worker = this.#startWorker();
    this.#isBusy = false;
  }

  #startWorker(): Worker {
    const worker = new OptimizingWorker();
    const receive = (message: Choices | Finding) => {
      if (worker !== this.#worker) return;
      if (message.type === "done") this.#isBusy = false;
      this.#hear(message);
    };
    worker.addEventListener("message", ({ data }: MessageEvent<Choices | Finding>) => receive(data));
    worker.addEventListener("error", ({ message }) => {
      receive({ type: "failed", message: `the optimizer cannot run in this browser: ${message || "no worker"}` });
      receive({ type: "done" });
    });
    return worker;
  }
}
