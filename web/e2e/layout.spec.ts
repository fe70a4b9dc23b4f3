// Visits every screen with long names and six-digit numbers, checks that nothing overflows, and leaves
// screenshots in test-results.

import type { Page } from "@playwright/test";

import { expect, LANDSCAPE, LOGO, PHONE, PORTRAIT, type Shop, sign, STORE, test } from "./support/shop.js";

const LONG_NAME = "欧阳娜娜的超级无敌可爱小号今天也要喝奶茶呀";
const TITLE = "周年庆排队免单：招牌杨枝甘露大杯免费喝，好友助力更快排到";
const NAMES = ["小美", "阿强", "Lina", "王芳", LONG_NAME, "老张", "Omar", "婷婷", "陈晨", "赵敏", "李雷", "韩梅梅"];
const ME = { sub: "me", name: LONG_NAME, leader: true, chat: "邻居" };

test.use({ flags: { of: () => ({ "brand-name": "山茶小铺精品手作茶饮连锁", "brand-logo": LOGO }) } });

/** Makes a small queue look like a large one, by adding to the numbers in the server's frames. */
async function newPage(shop: Shop, locale: string, viewport = PHONE): Promise<Page> {
  const page = await shop.newPage({ locale, viewport });
  await page.routeWebSocket(/v1\/ws/, (socket) => {
    const inflate = (_: string, field: string, count: string) => `"${field}":${Number(count) + 888_000}`;
    const counts = /"(number|\w*rank|waiting|remaining)":([1-9]\d*)/g;
    socket.connectToServer().onMessage((frame) => socket.send(String(frame).replace(counts, inflate)));
  });
  return page;
}

async function look(page: Page, name: string, awaited: string): Promise<void> {
  await expect(page.locator(awaited).first()).toBeVisible();
  await expect(page.locator(".loading")).toHaveCount(0);
  await page.screenshot({ path: test.info().outputPath(`${name}.png`), animations: "disabled" });
  const overflowing = await page.evaluate(() => {
    const boxes = [...document.querySelectorAll("html, header, .card, .sheet, .queue, .panel, .button")];
    const isCut = (box: Element) => box.matches(".panel, .queue") && box.scrollHeight > box.clientHeight + 1;
    return boxes
      .filter((box) => box.scrollWidth > box.clientWidth + 1 || isCut(box))
      .map((box) => `${box.tagName}.${box.className}`);
  });
  expect.soft(overflowing, name).toEqual([]);
}

async function openQueue(shop: Shop): Promise<void> {
  await shop.call("store.put", { store: STORE, name: "杭州西湖湖滨银泰旗舰店", address: "延安路 258 号 B1 层" });
  await shop.openQueue({ title: TITLE, helper_points: 10, rules_text: "每人限一次。\n不与其他优惠同享。" }, NAMES);
}

async function boost(shop: Shop, owner: string, friend: string): Promise<void> {
  const { invite } = await shop.call("queue.status", { campaign: "tea", as: owner });
  await shop.call("queue.boost", { invite: String(invite), as: { user: `friend ${friend}`, name: friend } });
}

async function openGroups(shop: Shop): Promise<string> {
  await shop.openGroupBuy(
    { size: 8, list_price_fen: 1990, max_per_user: 3, expires_in_s: 200_000 },
    "阳山水蜜桃五斤装产地直发",
  );
  let group = "";
  for (const [index, name] of NAMES.entries()) {
    const as = { user: name, name };
    const seat = await ([0, 1, 3, 5, 7].includes(index)
      ? shop.call("group.open", { campaign: "peaches", key: "k", as })
      : shop.call("group.join", { group, as }));
    group = seat.group;
    if (index < NAMES.length - 1) await shop.call("sandbox.pay", { payment: String(seat.payment?.id) });
  }
  return group;
}

for (const locale of ["zh-CN", "en"]) {
  test(`the shopper's screens in ${locale}`, async ({ shop }) => {
    const page = await newPage(shop, locale);
    const visit = async (query: string, name: string, awaited: string) => {
      await page.goto(`/?${query}`);
      await look(page, name, awaited);
    };
    const tap = (selector: string) => page.locator(selector).first().click();
    const tab = (index: number) => page.locator(".choice button").nth(index).click();

    await visit("view=offers", "signed-out", ".notice");
    await page.goto(`/?store=${STORE}#token=${sign(ME)}`);
    await look(page, "store-empty", ".empty");
    await visit("view=wallet", "wallet-empty", ".empty");
    await visit("view=rewards", "rewards-empty", ".empty");
    await visit("campaign=nothing", "not-found", ".notice");

    await openQueue(shop);
    const group = await openGroups(shop);
    await visit("view=offers", "store", ".item");
    await visit("campaign=tea", "queue", ".facts");
    await tap(".button");
    await expect(page.locator(".rank")).toBeVisible();
    await boost(shop, "me", LONG_NAME);
    await look(page, "boosted", ".fresh");
    await tap("[data-link]");
    await look(page, "share", ".sheet");
    const { invite } = await shop.call("queue.status", { campaign: "tea", as: LONG_NAME });
    await visit(`invite=${String(invite)}`, "invite", "button.button");
    await tap("button.button");
    await look(page, "invite-used", ".figure");
    await shop.release(NAMES.length + 1);
    await visit("campaign=tea", "won", ".code");

    await visit("campaign=peaches", "group-buy", ".item");
    await visit(`group=${group}`, "group", ".seats");
    await tap("button.button");
    await look(page, "payment", ".sheet");
    await tap(".sheet .quiet");
    await look(page, "seat-held", ".refusal");

    await visit("view=send", "send", ".field");
    const as = { user: "lee", name: LONG_NAME, leader: true };
    const fields = { key: "k", total_fen: 188_888, count: 13, split: "lucky" as const, greeting: TITLE };
    const { packet, payment } = await shop.call("packet.create", { ...fields, as });
    await shop.call("sandbox.pay", { payment: payment.id });
    for (const name of NAMES) await shop.call("packet.grab", { packet, as: { user: name, name } });
    await visit(`packet=${packet}`, "packet", ".seal");
    await tap(".seal");
    await look(page, "packet-opened", ".item .tag");
    await visit("view=packets", "packets", ".item");
    await visit("view=wallet", "wallet", ".item");
    await tap(".button");
    await look(page, "withdraw", ".sheet");

    await visit("view=rewards", "rewards", ".item");
    await tap("button.item:enabled");
    await look(page, "voucher", ".code");
    for (const [index, name] of ["points", "tickets", "groups"].entries()) {
      await tab(index + 1);
      await look(page, name, "div.item, a.item");
    }
    await shop.server.stop();
    await look(page, "offline", ".banner");
  });

  test(`the board's screens in ${locale}`, async ({ shop }) => {
    const page = await newPage(shop, locale);
    const lookBothWays = async (name: string, awaited: string) => {
      for (const size of [LANDSCAPE, PORTRAIT]) {
        await page.setViewportSize(size);
        await look(page, `${name}-${size.width}`, awaited);
      }
    };
    await page.goto("/board");
    await lookBothWays("unpaired", ".message");
    await shop.board("?sound=off", page);
    await lookBothWays("idle", ".join");
    await openQueue(shop);
    await lookBothWays("opening", ".column li");
    await shop.release(6);
    for (const [index, friend] of NAMES.slice(0, 5).entries()) await boost(shop, NAMES[index + 6] ?? "", friend);
    await openGroups(shop);
    await lookBothWays("busy", ".groups li:nth-child(3)");
    await shop.call("campaign.end", { campaign: "tea" });
    await page.reload();
    await lookBothWays("groups", ".queue .groups li");
    await shop.server.stop();
    await lookBothWays("stale", ".banner");
  });
}
