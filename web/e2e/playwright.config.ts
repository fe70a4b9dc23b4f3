import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));

export default defineConfig({
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  // Generous, since nothing here measures speed.
  timeout: 180_000,
  expect: { timeout: 45_000 },
  use: {
    actionTimeout: 45_000,
    // Without either, Playwright uses the browser that `playwright install` fetched.
    launchOptions: { executablePath: process.env.CHROMIUM ?? onPath.find((file) => existsSync(file)) },
  },
});
