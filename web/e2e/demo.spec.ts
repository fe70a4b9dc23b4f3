import { follow, press, rank, rows } from "./support/screen.js";
import { expect, LANDSCAPE, test } from "./support/shop.js";

test.use({ command: "demo" });

test("the demo shows all three features to two guests", async ({ shop }) => {
  const page = await shop.newPage({ viewport: LANDSCAPE });
  await page.goto("/");
  const frame = (name: string) => page.frameLocator(`[name=${name}]`);
  const [board, a, b] = [frame("board"), frame("a"), frame("b")];
  const handOver = () => press(page, "Send A's link to B");

  await expect(rows(board, "Next up")).toHaveCount(5);
  await press(a, "Join the queue");
  await expect(rank(a)).toBeVisible();
  await handOver();
  await press(b, "Boost my friend");
  await expect(a.getByText(/moved you up \d place/)).toBeVisible();
  await expect(b.getByText("Boosted!")).toBeVisible();
  await page.screenshot({ path: test.info().outputPath("demo.png"), animations: "disabled" });

  await press(page, "Group buy");
  await press(a, "Start a group");
  await press(a, "Confirm payment");
  await expect(a.getByRole("button", { name: "Invite friends" })).toBeVisible();
  await handOver();
  await press(b, "Join this group");
  await press(b, "Confirm payment");
  await expect(a.getByRole("list", { name: "Seats" }).locator(".paid").nth(1)).toBeVisible();

  await press(page, "Red packet");
  await a.getByLabel("Total (¥)").fill("20");
  await a.getByLabel("Shares").fill("4");
  await press(a, "Fill the packet");
  await press(a, "Confirm payment");
  await expect(rows(a, "Opened by")).toHaveCount(2);
  await handOver();
  await press(b, "Open");
  await follow(b, "It is in your wallet");
  await expect(b.getByRole("status", { name: "Balance" })).toHaveText(/^¥(?!0\.00)/);

  await press(page, "Start over as new guests");
  await expect(a.getByRole("button", { name: "Join the queue" })).toBeVisible();
});
