import { admin, answer, click, codesOf, field, fill, open, row } from "./support/console.js";
import { press } from "./support/screen.js";
import { expect, STORE, test } from "./support/shop.js";

test("faults stand beside their fields; amounts are in yuan and times in the shop's zone", async ({ shop }) => {
  await shop.openQueue();
  const page = await admin(shop);
  await open(page, "New campaign");
  const expectFaults = async (faults: Record<string, RegExp>) => {
    await click(page, "Create the campaign");
    for (const [label, fault] of Object.entries(faults))
      await expect(field(page, label)).toHaveAccessibleDescription(fault);
    await expect(page.locator("[aria-invalid=true]")).toHaveCount(Object.keys(faults).length);
  };
  await fill(page, { Title: " ", "Winners in all": "0", "Up to": "9.999" });
  await expectFaults({ Title: /needed/, "Winners in all": /whole number/, "Up to": /two decimals/ });
  await fill(page, {
    Title: "Spring",
    "Winners in all": "５",
    "Up to": "0.29",
    Starts: "2099-03-01T09:30",
    Ends: "2099-03-01T09:00",
  });
  await expectFaults({ Ends: /after the start/ });
  await fill(page, { Ends: "2099-03-02T00:00", "Boosts needed to win": "11" });
  await expectFaults({ "Boosts needed to win": /more than a ticket can get/ });
  await fill(page, { "Boosts needed to win": "", Id: "tea" });
  await expectFaults({ Id: /taken/ });
  await fill(page, { Id: "spring" });
  await click(page, "Create the campaign");
  await expect(page.getByText("2099-03-01 09:30 – 2099-03-02 00:00")).toBeVisible();
  expect(await shop.call("campaign.get", { campaign: "spring" })).toMatchObject({
    starts_at_ms: Date.parse("2099-03-01T01:30Z"),
    reward: { up_to_fen: 29 },
    queue: { quota: 5 },
  });
});

test("an edit changes only what was touched, and never another's edit", async ({ shop }) => {
  const queue = {
    quota: 5,
    release: { mode: "manual" as const, min_wait_s: 0 },
    idle_timeout_s: 86_399,
    boost: { places: 2 },
  };
  await shop.openQueue({ ends_at_ms: 4e12 + 1234, queue, risk: { rings: false } }, ["Amy", "Bob"]);
  await shop.release(2);
  const before = await shop.call("campaign.get", { campaign: "tea" });
  const page = await admin(shop);
  await open(page, "Free tea");
  await open(page, "Edit");
  await fill(page, { "Winners in all": "1" });
  await click(page, "Save");
  await expect(field(page, "Winners in all")).toHaveAccessibleDescription("More than this have won already.");
  await fill(page, { "Winners in all": "5", "Winners get": "points", Points: "40" });
  await click(page, "Save");
  await expect(page.getByRole("button", { name: "Call next" })).toBeVisible();
  const after = { ...before, version: before.version + 1, reward: { kind: "points", points: 40 } };
  expect(await shop.call("campaign.get", { campaign: "tea" })).toEqual(after);

  await open(page, "Edit");
  await fill(page, { Title: "Mine" });
  await shop.call("campaign.edit", { campaign: "tea", changes: { title: "Theirs" } });
  await click(page, "Save");
  await expect(page.getByRole("alert")).toContainText("Something has changed");

  await open(page, "Copy");
  await fill(page, { Id: "again" });
  await click(page, "Create the campaign");
  await expect(page.getByRole("button", { name: "Call next" })).toBeVisible();
  const { risk, reward, stores } = after;
  expect(await shop.call("campaign.get", { campaign: "again" })).toMatchObject({
    title: "Theirs",
    queue,
    risk,
    reward,
    stores,
  });
});

test("every preset makes a campaign as it stands, and a series makes today's", async ({ shop }) => {
  await shop.call("store.put", { store: STORE, name: "North Street" });
  const page = await admin(shop);
  for (const preset of [
    "Queue for a free order",
    "Queue for a coupon",
    "Race to the front",
    "Group of three",
    "Team up for a coupon",
  ]) {
    await open(page, "Campaigns");
    await open(page, "New campaign");
    await press(page, preset);
    await click(page, "Create the campaign");
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(`${preset} Open`);
  }
  await open(page, "Daily series");
  await open(page, "New series");
  await fill(page, { Title: "Daily tea", "Opens each day": "00:00", Closes: "00:00" });
  await click(page, "Create the series");
  await open(row(page, "00:00 – 00:00"), "Edit");
  await fill(page, { Title: "Daily coffee" });
  await click(page, "Save");
  await click(row(page, "Daily coffee"), "End");
  await answer(page, "End the series", { Reason: "The season is over" });
  await expect(row(page, "Daily coffee")).toContainText("Ended");
  await open(page, "Daily coffee");
  await expect(row(page, "Daily tea").filter({ hasText: "Open" })).toContainText("North Street");
});

test("a batch is issued only from a list that previewed without problems", async ({ shop }) => {
  const page = await admin(shop);
  await open(page, "Batch issue");
  await open(page, "New batch");
  await fill(page, { "User ids, one a line": "amy\n1.38E+10\nbob" });
  await click(page, "Preview");
  await expect(page.getByRole("cell", { name: "1.38E+10", exact: true })).toBeVisible();
  await expect(page.getByRole("button", { name: /^Issue/ })).toBeHidden();
  await fill(page, { Source: "file" });
  await field(page, "File").setInputFiles({
    name: "list.csv",
    mimeType: "text/csv",
    buffer: Buffer.from("amy\nbob\namy\n"),
  });
  await click(page, "Preview");
  await fill(page, { Title: "Sorry for the wait", Kind: "amount_off", "Amount off": "5", Reason: "The till broke" });
  await click(page, "Issue to 2 users");
  await expect(row(page, "Sorry for the wait")).toContainText("2 / 2");
  expect(await codesOf(shop, "amy")).toHaveLength(1);

  await open(page, "Rewards");
  await click(row(page, "amy"), "Void");
  await answer(page, "Void the reward", { Reason: "Sent in error" });
  await fill(page, { Status: "void" });
  await expect(page.locator("tbody tr")).toHaveText([/amy/]);
});
