// Fills dist/ with the client as ESM and as CommonJS, each with its type declarations.

import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

import { bundle } from "./bundle.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", "dist/esm"];
execFileSync(process.execPath, [tsc, ...flags], { stdio: "inherit" });
cpSync("dist/esm", "dist/cjs", { recursive: true });

writeFileSync("dist/esm/index.js", bundle({ format: "esm" }));
writeFileSync("dist/cjs/index.js", bundle({ format: "cjs" }));
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs" }\n');
copyFileSync("../../LICENSE", "dist/LICENSE");
