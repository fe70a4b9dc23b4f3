import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";

import { bundle } from "../scripts/bundle.js";
import { sign } from "./support/server.js";
import { openShop } from "./support/shop.js";

const run = promisify(execFile);

const PROGRAM = `
import { Client, node, type ResultOf } from "rallycast-client";

declare const process: { argv: [string, string, string, string] };
const client = new Client({ url: process.argv[2], token: process.argv[3], platform: node() });
// @ts-expect-error: the declarations were found, and are not \`any\`
export const mistake = () => client.call("queue.join", {});
void client.call("queue.join", { campaign: "spring" }).then((ticket: ResultOf<"queue.join">) => {
  console.log(ticket.rank);
  client.close();
});
`;

test("the whole client is under 6 KB gzipped", (t) => {
  const bytes = gzipSync(bundle({ format: "esm", minify: true })).length;
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes < 6000, `${bytes} bytes`);
});

test("the packed package installs alone, and works with its types from ESM and CommonJS", async (t) => {
  const shop = await openShop(t);
  const cwd = mkdtempSync(join(tmpdir(), "rallycast-package-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  await run("npm", ["pack", "--pack-destination", cwd], { cwd: fileURLToPath(new URL("..", import.meta.url)) });
  const archives = readdirSync(cwd).map((name) => `./${name}`);
  await run("npm", ["install", "--offline", "--prefix", cwd, ...archives], { cwd });
  const installed = readdirSync(join(cwd, "node_modules")).filter((name) => !name.startsWith("."));
  assert.deepEqual(installed, ["rallycast-client"]);

  for (const file of ["esm.mts", "commonjs.cts"]) writeFileSync(join(cwd, file), PROGRAM);
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  await run(process.execPath, [tsc, "--strict", "--module", "node16", "esm.mts", "commonjs.cts"], { cwd });
  for (const [index, file] of ["esm.mjs", "commonjs.cjs"].entries()) {
    const { stdout } = await run(process.execPath, [file, shop.server.url, sign({ sub: file })], { cwd });
    assert.equal(stdout, `${index + 1}\n`);
  }
});
