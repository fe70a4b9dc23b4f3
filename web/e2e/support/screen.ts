// How a person finds things on a screen.

import type { FrameLocator, Locator, Page } from "@playwright/test";

import { scan } from "./qr.js";

type Screen = Page | FrameLocator;

export const press = (screen: Screen, name: string | RegExp) => screen.getByRole("button", { name }).click();
export const follow = (screen: Screen, name: string | RegExp) => screen.getByRole("link", { name }).click();
export const rank = (screen: Screen) => screen.getByRole("status", { name: "Your rank" });
export const called = (screen: Screen) => screen.getByRole("status", { name: "Now called" });
export const offline = (screen: Screen) => screen.getByText("Offline: no updates since");
export const rows = (screen: Screen, region: string): Locator =>
  screen.getByRole("region", { name: region }).getByRole("listitem");

/** Opens the share sheet, and returns what its QR code holds. */
export async function share(page: Page, button: string): Promise<string> {
  await press(page, button);
  const link = await scan(page.getByRole("img", { name: "QR code to share" }));
  await press(page, "Close");
  return link;
}
