// Does all the work, off the page's thread.

import * as spvopt from "spvopt";
import type { Choices, Finding, Job } from "./messages.js";

const say = (message: Choices | Finding) => postMessage(message);

const loading = spvopt.init().then(() => {
  say({ type: "choices", passes: spvopt.passFlags(), targetEnvs: spvopt.targetEnvs() });
});

addEventListener("message", ({ data }: MessageEvent<Job>) => {
  void loading
    .then(() => run(data))
    .catch((error: unknown) => say(failure(error)))
    .finally(() => say({ type: "done" }));
});

/** The report takes many times as long as the module, so that comes first and from a run of its own. */
function run(job: Job): void {
  const constants = unlessRefused(() => spvopt.specConstants(job.contents));
  if (constants) say({ type: "constants", constants });
  const outcome = optimize(job);
  say(outcome);
  const describe = () => spvopt.report(job.contents, job.flags, { title: job.name });
  const page = outcome.type === "failed" ? unlessRefused(describe) : describe();
  if (page !== undefined) say({ type: "report", page: new Blob([page], { type: "text/html" }) });
}

function optimize({ contents, flags }: Job): Finding {
  try {
    // The report shows the warnings.
    const module = spvopt.optimize(contents, flags, { onWarning: () => undefined });
    return {
      type: "optimized",
      module: new Blob([module], { type: "application/octet-stream" }),
      assembly: new Blob([spvopt.disassemble(module)], { type: "application/octet-stream" }),
      inputBytes: spvopt.readModule(contents).length,
    };
  } catch (error) {
    return failure(error);
  }
}

/** For work that fails only on what `optimize` has the message for. */
function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof spvopt.SpvoptError) return undefined;
    throw error;
  }
}

function failure(error: unknown): Finding {
  const { line, column } = error instanceof spvopt.SpvoptError ? error : {};
  return { type: "failed", message: error instanceof Error ? error.message : String(error), line, column };
}
