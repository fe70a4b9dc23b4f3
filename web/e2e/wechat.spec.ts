// The pages with a stand-in for WeChat's servers and for its browser's bridge. It leaves screenshots in test-results.

import type { Page } from "@playwright/test";

import { MINI_PROGRAM } from "../wechat-tests/stand-in/accounts.js";
import { dayOf } from "../wechat-tests/stand-in/beijing.js";
import { StandIn } from "../wechat-tests/stand-in/index.js";
import { admin, answer, click, dialog, fact, field, fill, open, rallycast, row } from "./support/console.js";
import { scan } from "./support/qr.js";
import { called, follow, press, rows, share } from "./support/screen.js";
import { expect, type Shop, test as base } from "./support/shop.js";

const DAY_MS = 86_400_000;

const test = base.extend<{ wechat: StandIn }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern
  wechat: async ({}, use) => {
    const wechat = await new StandIn().start();
    await use(wechat);
    wechat.stop();
    expect(wechat.mistakes).toEqual([]);
  },
  environment: ({ wechat }, use) => use({ of: (url) => ({ ...wechat.settings(), RALLYCAST_PUBLIC_URL: url }) }),
});

const miniProgramCode = (page: Page) => page.getByRole("img", { name: "Mini-program code" });
const picture = (page: Page, name: string) =>
  page.screenshot({ path: test.info().outputPath(`${name}.png`), animations: "disabled" });

/** Opens an address in WeChat's browser. The bridge gives the `mishaps` first, and then does as it is asked. */
async function visit(shop: Shop, wechat: StandIn, person: string, address: string, mishaps: string[] = []) {
  const page = await shop.newPage({ userAgent: "Mozilla/5.0 MicroMessenger/8.0" });
  await page.exposeFunction("askWeChat", async (method: string, params: object) => {
    if (mishaps.length) return mishaps.shift();
    if (method === "getBrandWCPayRequest" && "appId" in params) await wechat.orders.pay(params);
    else if (method === "requestMerchantTransfer") await wechat.transfers.confirm(params);
    return `${method}:ok`;
  });
  await page.addInitScript(`
    window.WeixinJSBridge = { invoke: (name, params, done) => askWeChat(name, params).then((err_msg) => done({ err_msg })) };
  `);
  wechat.oauth.visitor = person;
  await page.goto(address);
  return page;
}

test.use({ flags: { of: () => ({ "job-max-failures": "1" }) } });

test("shoppers sign in, set a profile, pay and withdraw, and the bill is checked", async ({ shop, wechat }) => {
  const mishaps = ["get_brand_wcpay_request:cancel", "get_brand_wcpay_request:fail"];
  const lee = await visit(shop, wechat, "Lee", "/?view=rewards", mishaps);
  await expect(lee).toHaveURL(`${shop.relay.url}/?view=rewards`);
  await press(lee, "Lee Edit your profile");
  await shop.call("leader.add", { user: await lee.getByRole("code").innerText() });
  const choose = (buffer: Buffer) =>
    lee.getByLabel("Picture").setInputFiles({ name: "face.png", mimeType: "image/png", buffer });
  await choose(Buffer.from("not a picture"));
  await expect(lee.getByRole("alert")).toHaveText("That picture cannot be read.");
  await choose(await lee.screenshot());
  await expect(lee.getByRole("alert")).toBeHidden();
  await lee.getByLabel("Nickname").fill("李团长");
  await picture(lee, "profile editor");
  await press(lee, "Save");
  await expect(lee.getByRole("button", { name: "李团长" }).locator("img")).toHaveJSProperty("naturalWidth", 132);
  await picture(lee, "profile");

  await follow(lee, "Packets");
  await follow(lee, "Send a packet");
  await lee.getByLabel("Total (¥)").fill("5");
  await lee.getByLabel("Shares").fill("1");
  await press(lee, "Fill the packet");
  await expect.poll(() => mishaps).toHaveLength(1);
  await press(lee, "Pay ¥5.00");
  await expect(lee.getByRole("alert")).toHaveText("Something went wrong. Please try again.");
  await press(lee, "Pay ¥5.00");
  const amy = await visit(shop, wechat, "Amy", await share(lee, "Share the packet"));
  await expect(amy.getByText("李团长")).toBeVisible();
  await press(amy, "Open");
  await expect(rows(lee, "Opened by")).toHaveText([/Amy.*¥5\.00/]);

  const boss = await admin(shop);
  const refusal = wechat.fail("create_transfer", { status: 400, code: "INVALID_REQUEST" }, { times: Infinity });
  await follow(amy, "It is in your wallet");
  await press(amy, /^Withdraw$/);
  await press(amy, "Confirm withdrawal");
  await expect.poll(async () => (await shop.call("job.list", {})).items).toHaveLength(1);
  await open(boss, "Parked jobs");
  await click(row(boss, "INVALID_REQUEST"), "Give up");
  await answer(boss, "Give up the withdrawal", { Reason: "She has no real-name ID" });
  await expect(amy.getByText("Failed, and returned")).toBeVisible();
  refusal.times = 0;

  await press(amy, /^Withdraw$/);
  await press(amy, "Confirm withdrawal");
  await expect(amy.getByText("Needs your confirmation")).toBeVisible();
  await picture(amy, "withdrawal");
  const elsewhere = await shop.newPage();
  await elsewhere.goto("/?view=wallet");
  await press(elsewhere, "Withdrawals");
  await press(elsewhere, "Confirm ¥5.00");
  await expect(elsewhere.getByText("Please open this page in WeChat.")).toBeVisible();
  await press(amy, "Confirm ¥5.00");
  await expect(amy.getByText("Paid out")).toBeVisible();
  expect(await shop.call("audit", {})).toMatchObject({ balanced: true, totals: { paid_out_fen: 500 } });

  const paidAtMs = Date.now() - 3 * DAY_MS;
  const [order] = wechat.orders.of("Lee");
  Object.assign(order ?? {}, { paidAtMs });
  wechat.bills.edit = (lines) => lines.map((line) => ({ ...line, 订单金额: "4.50" }));
  await open(boss, "WeChat Pay bills");
  await click(boss, "Check now");
  await answer(boss, "Check now", { Day: dayOf(paidAtMs) });
  await expect(row(boss, "Differs")).toContainText(dayOf(paidAtMs));
  await picture(boss, "bills");
  await click(row(boss, "Differs"), "Show");
  await expect(row(dialog(boss), "The amounts differ")).toContainText(`${order?.request.out_trade_no ?? ""}¥4.50¥5.00`);
  await picture(boss, "mismatches");
});

/** A leader who can fill their own wallet, ¥5 at a time. */
async function leaderOf(shop: Shop, wechat: StandIn) {
  const { user } = await shop.call("wechat.sign_in", { code: wechat.accounts.login("amy") });
  const openId = wechat.accounts.openid("amy");
  const as = { user, leader: true, payer: `${MINI_PROGRAM.appid}:${openId}` };
  const grab = async (key: string) => {
    const { packet, payment } = await shop.call("packet.create", { as, key, total_fen: 500, count: 1, split: "equal" });
    await wechat.orders.pay(payment.params);
    await expect(() => shop.call("packet.grab", { as, packet })).toPass();
  };
  return { user, openId, as, grab };
}

test("after a restore, an admin lists what WeChat has paid out and releases the money", async ({ shop, wechat }) => {
  const { user, openId, as, grab } = await leaderOf(shop, wechat);
  const backup = `${shop.server.folder}/backup`;
  await grab("kept");
  await rallycast(shop, "backup", backup);
  await grab("lost");
  const { withdrawal } = await shop.call("wallet.withdraw", { as, key: "k", amount_fen: 700 });
  await expect(async () => {
    await wechat.transfers.confirm((await shop.call("withdrawal.get", { as, withdrawal })).params);
  }).toPass();
  await shop.server.stop();
  await rallycast(shop, "restore", backup);
  await shop.server.start();

  const boss = await admin(shop);
  const notice = boss.getByText("Refunds and withdrawals are on hold.");
  await expect(notice).toBeVisible();
  await picture(boss, "hold");
  await click(boss, "Release the hold");
  const list = "Withdrawals since the backup";
  await fill(boss, { [list]: `${withdrawal} 7.00`, Reason: "Checked with WeChat Pay" });
  await click(dialog(boss), "Release the hold");
  await expect(field(boss, list)).toHaveAccessibleDescription(/This line cannot be read/);
  await fill(boss, { [list]: `${"0".repeat(withdrawal.length)}, ${user}, 7` });
  await click(dialog(boss), "Release the hold");
  await expect(boss.getByRole("alert")).toContainText("the cashier does not know");
  await picture(boss, "release");
  await answer(boss, "Release the hold", { [list]: `\`${withdrawal}\t\`${openId}\t\`7.00\n` });
  await expect(fact(boss, "Withdrawals booked")).toHaveText("1");
  await expect(row(dialog(boss), user)).toContainText("¥2.00");
  await picture(boss, "released");
  await click(dialog(boss), "Close");
  await expect(notice).toBeHidden();
  expect(await shop.call("wallet.get", { as })).toEqual({ balance_fen: 0 });
});

test("an admin settles a withdrawal that WeChat has forgotten", async ({ shop, wechat }) => {
  const { as, grab } = await leaderOf(shop, wechat);
  await grab("only");
  wechat.fail("create_transfer", { status: 400, code: "INVALID_REQUEST" }, { times: Infinity });
  await shop.call("wallet.withdraw", { as, key: "k", amount_fen: 300 });
  await shop.server.sql(`UPDATE transfers SET created_at_ms = created_at_ms - ${30 * DAY_MS}`);
  await expect(async () => {
    await shop.call("job.retry", { job: "transfer" });
    await expect
      .poll(async () => JSON.stringify(await shop.call("job.list", {})), { timeout: 2000 })
      .toContain("too old");
  }).toPass();

  const boss = await admin(shop);
  await open(boss, "Parked jobs");
  await picture(boss, "forgotten");
  await click(row(boss, "too old"), "Was not paid");
  await answer(boss, "Return it to the wallet", { Reason: "It is not on the statement" });
  await expect(boss.getByText("No job is parked.")).toBeVisible();
  expect(await shop.call("wallet.get", { as })).toEqual({ balance_fen: 500 });
});

test("the board, the poster and an invite show mini-program codes, or else links", async ({ shop, wechat }) => {
  await shop.openQueue();
  const failure = wechat.fail("qr", { errcode: 41030 }, { times: Infinity });
  const board = await shop.board();
  expect(await scan(board.getByRole("img", { name: "QR code to join" }))).toContain("campaign=tea");
  const boss = await admin(shop);
  await boss.goto("/console?id=tea&tab=poster");
  await expect(boss.getByText("WeChat gave no code")).toBeVisible();
  await picture(boss, "poster without a code");
  failure.times = 0;
  for (const page of [board, boss]) {
    await page.reload();
    await expect(miniProgramCode(page)).toHaveJSProperty("naturalWidth", 1);
  }
  await picture(boss, "poster");

  const amy = await visit(shop, wechat, "Amy", "/?campaign=tea");
  await press(amy, "Join the queue");
  await press(amy, "Ask friends for a boost");
  await expect(miniProgramCode(amy)).toHaveJSProperty("naturalWidth", 1);
  const invite = new URL(await amy.getByLabel("Link").inputValue()).searchParams.get("invite");
  expect(wechat.qrCodes.made.at(-1)).toMatchObject({ page: "pages/boost/boost", scene: invite });
  await picture(amy, "invite");

  await shop.openQueue({ campaign: "cake", title: "Free cake" }, ["Bob"]);
  await expect(board.locator(".queue .call")).toHaveCount(2);
  await shop.release(1, "cake");
  await expect(called(board)).toHaveText("1B*");
  const scanned = () => shop.call("wechat.scene", { scene: String(wechat.qrCodes.made.at(-1)?.scene), as: "amy" });
  await expect(async () => expect(await scanned()).toEqual({ campaign: "cake" })).toPass();
  await expect(miniProgramCode(board)).toBeVisible();
  await picture(board, "board");
});
