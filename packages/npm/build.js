// Compiles the crate spvopt-wasm, and puts it and the licences in the package. SPVOPT_PROFILE=quick builds sooner.

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";

const TARGET = "wasm32-unknown-unknown";
const TARGET_FOLDER = "../../target/web";
const profile = process.env.SPVOPT_PROFILE ?? "web";

const what = ["--package", "spvopt-wasm", "--target", TARGET, "--target-dir", TARGET_FOLDER];
const how = ["--locked", "--profile", profile];
execFileSync("cargo", ["build", ...what, ...how], { stdio: "inherit" });

copyFileSync(`${TARGET_FOLDER}/${TARGET}/${profile}/spvopt_wasm.wasm`, "dist/spvopt.wasm");
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${licence}`, licence);
