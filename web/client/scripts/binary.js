import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const repository = fileURLToPath(new URL("../../..", import.meta.url));

/** The server that `cargo build` makes, unless RALLYCAST_BIN names another. */
export const binary =
  process.env.RALLYCAST_BIN ?? resolve(repository, process.env.CARGO_TARGET_DIR ?? "target", "debug/rallycast");
