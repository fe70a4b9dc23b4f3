// Writes src/wire.ts from the server's wire types. With --check, fails if that would change it.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

import { binary } from "./binary.js";
import { schemaToTypes } from "./schema-to-types.js";

const file = new URL("../src/wire.ts", import.meta.url);
const types = schemaToTypes(JSON.parse(execFileSync(binary, ["schema"], { encoding: "utf8", maxBuffer: 1 << 26 })));

if (!process.argv.includes("--check")) {
  writeFileSync(file, types);
} else if (readFileSync(file, "utf8") !== types) {
  console.error("web/client/src/wire.ts is stale: run `npm run generate` in web/client");
  process.exitCode = 1;
}
