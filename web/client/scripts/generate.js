// Writes src/wire.ts from the wire types of a throwaway server. With --check, fails if that would change it.

import { readFileSync, writeFileSync } from "node:fs";

import { Server, sign } from "../test/support/server.ts";
import { schemaToTypes } from "./schema-to-types.js";

// Without the client, which may not compile until this has run.
async function describeApi() {
  const server = new Server();
  try {
    await server.start();
    const headers = { authorization: `Bearer ${sign({ sub: "generator", role: "admin" })}` };
    const { ok, error } = await (await fetch(`${server.url}/v1/api.describe`, { method: "POST", headers })).json();
    if (error) throw new Error(error.message);
    return ok;
  } finally {
    await server.remove();
  }
}

const file = new URL("../src/wire.ts", import.meta.url);
const types = schemaToTypes(await describeApi());

if (!process.argv.includes("--check")) {
  writeFileSync(file, types);
} else if (readFileSync(file, "utf8") !== types) {
  console.error("web/client/src/wire.ts is stale: run `npm run generate` in web/client");
  process.exitCode = 1;
}
