import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";

/**
 * The whole client as one file.
 * @param {import("esbuild").BuildOptions} options
 */
export function bundle(options) {
  const entry = fileURLToPath(new URL("../src/index.ts", import.meta.url));
  const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, target: "es2017", ...options, write: false });
  return outputFiles.map((file) => file.text).join("");
}
