// What the page and its worker say to each other.

import type { PassFlag, SpecConstant } from "spvopt";

export interface Job {
  name: string;
  /** A file in any form that the command line reads. */
  contents: Uint8Array;
  flags: string[];
}

/** What a job yields, in this order. A failed run has a report too, unless it failed before it began. */
export type Finding =
  | { type: "constants"; constants: SpecConstant[] }
  | { type: "optimized"; module: Blob; assembly: Blob; inputBytes: number }
  | { type: "failed"; message: string; line?: number | undefined; column?: number | undefined }
  | { type: "report"; page: Blob }
  | { type: "done" };

/** What there is to choose from. A worker says this once, when it is ready. */
export interface Choices {
  type: "choices";
  passes: PassFlag[];
  targetEnvs: string[];
}
