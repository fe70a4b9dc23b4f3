import type { Locator } from "@playwright/test";
import jsQR from "jsqr";
import { PNG } from "pngjs";

/** Reads a QR code from its pixels, as a phone would. */
export async function scan(code: Locator): Promise<string> {
  const { data, width, height } = PNG.sync.read(await code.screenshot({ animations: "disabled" }));
  const found = jsQR(new Uint8ClampedArray(data), width, height);
  if (!found) throw new Error("the QR code cannot be read");
  return found.data;
}
