// Visits every screen of a busy shop, checks that none is refused or overflows, and leaves screenshots in
// test-results.

import type { Page } from "@playwright/test";

import { admin, boostBy, codesOf, DESK, failingWebhook } from "./support/console.js";
import { expect, PHONE, type Shop, STORE, test } from "./support/shop.js";

const NAMES = ["小美", "阿强", "Lina", "欧阳娜娜的超级无敌可爱小号今天也要喝奶茶呀", "老张", "Omar"];

test.use({ flags: { of: (site) => ({ "brand-name": "山茶小铺", ...failingWebhook(site) }) } });

async function trade(shop: Shop): Promise<void> {
  await shop.call("store.put", { store: STORE, name: "杭州西湖湖滨银泰旗舰店", address: "延安路 258 号 B1 层" });
  await shop.call("store.put", { store: "south", name: "滨江店" });
  await shop.openQueue(
    { title: "周年庆排队免单：招牌杨枝甘露大杯免费喝", risk: { burst_boosts: 3, burst_s: 3600 } },
    NAMES,
  );
  for (const as of [...NAMES, "a", "b"]) await shop.call("campaign.track", { campaign: "tea", event: "view", as });
  await shop.release(3);
  await boostBy(shop, "tea", "Omar", ["王芳", "李雷", "韩梅梅"]);
  await expect.poll(() => codesOf(shop, "Lina")).toHaveLength(1);
  const order = { id: "20270104000123", amount_fen: 2600 };
  await shop.call("reward.redeem", { code: String(await codesOf(shop, "Lina")), key: "k", store: STORE, order });
  await shop.call("order.report", { orders: [{ ...order, user: "Lina", store: STORE }] });

  await shop.openGroupBuy({}, "阳山水蜜桃五斤装");
  for (const name of NAMES.slice(0, 3)) {
    const { group, payment } = await shop.call("group.open", {
      campaign: "peaches",
      key: "k",
      as: { user: name, name },
    });
    await shop.call("sandbox.pay", { payment: String(payment?.id) });
    if (name === "Lina") await shop.call("group.cancel", { group });
  }
  await shop.call("leader.add", { user: "lee", name: "李团长" });
  const { packet, payment } = await shop.call("packet.create", {
    as: "lee",
    key: "k",
    total_fen: 2000,
    count: 5,
    split: "lucky",
    greeting: "新年快乐",
  });
  await shop.call("sandbox.pay", { payment: payment.id });
  await shop.call("packet.grab", { packet, as: "Lina" });

  const queue = { quota: 5, release: { mode: "manual" as const } };
  await shop.call("series.create", {
    series: "daily",
    title: "每日免单",
    stores: ["south"],
    opens_at: "00:00",
    closes_at: "00:00",
    queue,
  });
  await shop.call("batch.issue", {
    key: "k",
    title: "会员日",
    reward: { kind: "percent_off", percent: 20 },
    text: "amy\nbob",
  });
  await shop.call("staff.create", { login: "lin", name: "小林", role: "staff", stores: [STORE] });
  await shop.call("risk.set", { kind: "phone", value: "13800138000", list: "block", note: "刷单" });
  await shop.pairBoard();
}

/** As a link does, without loading the page again. */
async function visit(page: Page, query: string): Promise<void> {
  const previous = await page.evaluateHandle(() => document.querySelector("main"));
  await page.evaluate((query) => {
    history.pushState(null, "", `?${query}`);
    dispatchEvent(new Event("popstate"));
  }, query);
  await page.waitForFunction((main) => !main?.isConnected, previous);
}

async function look(page: Page, name: string): Promise<void> {
  await expect(page.locator("h1")).toBeVisible();
  await expect(page.locator("[aria-busy]")).toHaveCount(0);
  await page.screenshot({ path: test.info().outputPath(`${name.replace(/\W+/g, "-")}.png`), fullPage: true });
  expect.soft(await page.getByRole("alert").allTextContents(), name).toEqual([]);
  expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(page.viewportSize()?.width);
}

for (const [locale, device, viewport] of [
  ["zh-CN", "desk", DESK.viewport],
  ["en", "phone", PHONE],
] as const) {
  test(`the console's screens in ${locale} on a ${device}`, async ({ shop }) => {
    await trade(shop);
    const page = await admin(shop, { locale, viewport });
    const menu = await page
      .locator("aside a")
      .evaluateAll((links) => links.map((link) => link.getAttribute("href")?.slice(1) ?? ""));
    const inner = [
      ...["monitor", "poster", "rewards", "report", "edit"].map((tab) => `id=tea&tab=${tab}`),
      ...["campaigns", "series", "batches"].map((view) => `view=${view}&tab=new`),
      ...["id=peaches", "copy=peaches", `view=stores&poster=${STORE}`],
    ];
    for (const query of [...menu, ...inner]) {
      await visit(page, query);
      await look(page, query);
    }

    for (const query of ["view=alerts", "view=staff", "id=peaches"]) {
      await visit(page, query);
      await page.locator("td button").first().click();
      await expect(page.getByRole("dialog")).toBeVisible();
      await look(page, `dialog ${query}`);
    }
    for (const [view, typed, awaited] of [
      ["counter", String(await codesOf(shop, "小美")), ".card"],
      ["user", "Lina", "details"],
    ] as const) {
      await visit(page, `view=${view}`);
      await page.locator("main input").fill(typed);
      await page.keyboard.press("Enter");
      await page.locator(awaited).first().click();
      await look(page, `found ${view}`);
    }

    await visit(page, "id=tea&tab=poster");
    await expect(page.locator(".poster")).toBeVisible();
    const printed = await page.pdf({ format: "A4", path: test.info().outputPath("poster.pdf") });
    expect(printed.toString("latin1").match(/\/Type \/Page\b/g)).toHaveLength(1);

    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await look(page, "sign-in");
  });
}
