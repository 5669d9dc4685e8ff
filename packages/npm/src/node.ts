// The package as Node sees it.

import { readFileSync } from "node:fs";
import { loadOnFirstUse } from "./runtime.js";

loadOnFirstUse((url) => readFileSync(url));

export * from "./index.js";
