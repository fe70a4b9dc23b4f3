import {
  admin,
  answer,
  boostBy,
  click,
  codesOf,
  dialog,
  download,
  fact,
  field,
  fill,
  open,
  row,
} from "./support/console.js";
import { scan } from "./support/qr.js";
import { called, press } from "./support/screen.js";
import { expect, LANDSCAPE, person, test } from "./support/shop.js";

test("a manager runs a campaign from an empty data folder to its export", async ({ shop }) => {
  const page = await admin(shop);

  await open(page, "Stores");
  await click(page, "Add a store");
  await answer(page, "Save", { Name: "North Street", Id: "north" });
  await expect(row(page, "North Street")).toBeVisible();

  await open(page, "Campaigns");
  await open(page, "New campaign");
  await page.getByText("Risk control").click();
  await fill(page, {
    Title: "Free tea",
    Id: "tea",
    "Up to": "19.90",
    "Flag a burst of this many boosts": "3",
    "A burst is within": "3600",
  });
  await click(page, "Create the campaign");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Free tea Open");

  await open(page, "Poster");
  await expect(page.getByText("A free order, up to ¥19.90")).toBeVisible();
  const amy = await shop.phone(person("Amy"), await scan(page.getByRole("img", { name: "QR code to join" })));
  await press(amy, "Join the queue");
  await press(amy, "Ask friends for a boost");
  await press(amy, "Close");

  await open(page, "Boards");
  await click(page, "Pair a board");
  await answer(page, "Pair a board", { Name: "By the door" });
  const board = await shop.newPage({ viewport: LANDSCAPE });
  await board.goto(await field(page, "Link").inputValue());
  await click(dialog(page), "Close");
  await expect(board.getByText("Waiting 1")).toBeVisible();

  await open(page, "Campaigns");
  await open(page, "Free tea");
  await expect(row(page, "Amy")).toContainText("Waiting");
  await click(page, "Call next");
  await expect(called(board)).toHaveText("1A*");

  // A scanner types the code and Enter, wherever the focus is.
  const code = await scan(amy.getByRole("img", { name: "QR code to redeem" }));
  await open(page, "Counter");
  await page.getByRole("heading", { name: "Counter" }).click();
  await page.keyboard.type(`${code}\n`);
  await fill(page, { "Order amount": "25", "Order id": "A-1001" });
  await click(page, "Redeem");
  await expect(page.getByRole("status")).toHaveText("Redeemed just now");
  await expect(fact(page, "Take off")).toHaveText("¥19.90");
  await page.keyboard.type(`${code}\n`);
  await expect(page.getByRole("status")).toHaveText("Do not accept: used before");

  await open(page, "Campaigns");
  await open(page, "Free tea");
  await shop.call("queue.join", { campaign: "tea", as: { user: "bob", name: "=Bob" } });
  await boostBy(shop, "tea", "bob", ["Cat", "Dan", "Eve"]);
  await expect(fact(page, "Alerts to review")).toHaveText("1");
  await click(page, "Call next");
  await expect(called(board)).toContainText("2");
  expect(await codesOf(shop, "bob")).toEqual([]);
  await click(row(page, "A burst of boosts"), "Review");
  await expect(row(dialog(page), "Eve")).toBeVisible();
  await answer(page, "Decide", { Decision: "approve", Reason: "They came in together" });
  await expect(fact(page, "Alerts to review")).toHaveText("0");
  await expect.poll(() => codesOf(shop, "bob")).toHaveLength(1);

  for (const as of ["fay", "gus", "hal"]) await shop.call("queue.join", { campaign: "tea", as });
  for (const [as, decision, ticket] of [
    ["hal", "undo_boosts", { status: "waiting", rank: 3, boosts: 0 }],
    ["gus", "disqualify", { status: "disqualified" }],
  ] as const) {
    await boostBy(shop, "tea", as, [`${as} 1`, `${as} 2`, `${as} 3`]);
    expect(await shop.call("queue.status", { campaign: "tea", as })).toMatchObject({ rank: 1, boosts: 3 });
    await click(row(page, "A burst of boosts"), "Review");
    await answer(page, "Decide", { Decision: decision, Reason: "Bought boosts" });
    await expect(row(page, "A burst of boosts")).toBeHidden();
    expect(await shop.call("queue.status", { campaign: "tea", as })).toMatchObject(ticket);
  }

  await click(page, "End");
  await answer(page, "End the campaign", { Reason: "Out of tea" });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Free tea Ended");
  const tickets = (await download(page, "Export CSV")).toString();
  expect(tickets).toMatch(/^\uFEFF.*\n.*Amy.*\n.*\t=Bob/s);

  await open(page, "Results");
  const figures = {
    Visitors: "1",
    Shares: "1",
    Joins: "5",
    Boosts: "9",
    Wins: "2",
    "Redemption rate": "50.0%",
    "Reward cost": "¥19.90",
  };
  for (const [name, value] of Object.entries(figures)) await expect(fact(page, name)).toHaveText(value);
  expect((await download(page, "Export xlsx")).toString("latin1")).toMatch(/^PK.*xl\/workbook\.xml/s);

  await open(page, "Boards");
  await click(row(page, "By the door"), "Unpair");
  await answer(page, "Unpair", { Reason: "Sold the TV" });
  await expect(row(page, "By the door")).toContainText("Unpaired");
  await expect(board.getByText("This screen is not paired")).toBeVisible();

  await open(page, "Staff log");
  await expect(row(page, "They came in together")).toContainText("Reviewed an alert");
  await expect(row(page, "Out of tea")).toContainText("account:boss");
});
