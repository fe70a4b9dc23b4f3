// Bundles each src/<name>/main.tsx into dist/<name>.js and dist/<name>.css, with gzipped copies.
// build.rs runs this and embeds dist.

import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

const root = fileURLToPath(new URL(".", import.meta.url));
const dist = join(root, "dist");
const entries = readdirSync(join(root, "src")).map((name) => [name, join(root, "src", name, "main.tsx")]);

const { outputFiles } = await build({
  entryPoints: Object.fromEntries(entries.filter(([, main]) => existsSync(main))),
  outdir: dist,
  write: false,
  bundle: true,
  minify: true,
  charset: "utf8",
  tsconfig: join(root, "tsconfig.json"),
  // Televisions keep the browser that they were sold with: 2018's have Chromium 53.
  target: ["es2015", "chrome53"],
  banner: { js: "/*! Includes Preact (c) Jason Miller, uPlot (c) Leon Sorokin and uqr (c) Project Nayuki, Anthony Fu; MIT licence */" },
});

const files = new Map();
for (const { path, contents } of outputFiles) {
  files.set(basename(path), contents).set(`${basename(path)}.gz`, gzipSync(contents, { level: 9 }));
}
mkdirSync(dist, { recursive: true });
for (const name of readdirSync(dist)) if (!files.has(name)) rmSync(join(dist, name));
for (const [name, contents] of files) writeFileSync(join(dist, name), contents);
