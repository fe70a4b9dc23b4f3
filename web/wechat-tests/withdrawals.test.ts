import assert from "node:assert/strict";
import { after, describe, it as test } from "node:test";

import { sign } from "../client/test/support/server.js";
import { MINI_PROGRAM } from "./stand-in/accounts.js";
import { arrival, eventually } from "./support/eventually.js";
import {
  audit,
  audited,
  balanceOf,
  openGroupBuy,
  packetOf,
  parkedJob,
  shopperWith,
  withdrawalBecomes,
} from "./support/money.js";
import { Shop, type Shopper, unique } from "./support/shop.js";
import { ageWithdrawal, DAY_MS, hasten, HOUR_MS } from "./support/time.js";

const shop = await Shop.open({ flags: ["--job-max-failures", "3"] });
after(() => shop.close());
const { wechat } = shop;
const { transfers } = wechat;
const it = audited(shop);

const withdraw = (shopper: Shopper, amount_fen: number) =>
  shopper.call("wallet.withdraw", { key: unique(), amount_fen });

/** 300 of 500 fen, waiting for the user. */
async function unconfirmed() {
  const amy = await shopperWith(shop, 500);
  const { withdrawal } = await withdraw(amy, 300);
  const { params } = await withdrawalBecomes(amy, withdrawal, "needs_confirmation");
  return { amy, withdrawal, params, transfer: await arrival(() => transfers.of(amy.person)) };
}

/** Waits until the server has asked, and acted on the answer, which the query after it shows. */
async function queried(withdrawal: string): Promise<void> {
  const asked = wechat.calls("transfer", withdrawal).length;
  await eventually(async () => {
    await hasten(shop, withdrawal);
    assert.ok(wechat.calls("transfer", withdrawal).length >= asked + 2, "it was not asked after twice");
  });
}

describe("withdrawals", { concurrency: true }, () => {
  it("one that is never confirmed is cancelled after a day, and returns to the wallet once", async () => {
    const { amy, withdrawal, params, transfer } = await unconfirmed();
    await ageWithdrawal(shop, withdrawal, 23 * HOUR_MS);
    await queried(withdrawal);
    assert.equal(transfer.state, "WAIT_USER_CONFIRM");

    await ageWithdrawal(shop, withdrawal, 2 * HOUR_MS);
    await queried(withdrawal);
    assert.deepEqual([transfer.state, await balanceOf(amy)], ["CANCELING", 200]);
    await transfers.finish(transfer, "CANCELLED");
    await transfers.finish(transfer, "CANCELLED");
    await withdrawalBecomes(amy, withdrawal, "failed");
    assert.equal(await balanceOf(amy), 500);
    await assert.rejects(transfers.confirm(params), /CANCELLED/);

    const again = await withdraw(amy, 500);
    await transfers.confirm((await withdrawalBecomes(amy, again.withdrawal, "needs_confirmation")).params);
    assert.equal(await balanceOf(amy), 0);
  });

  it("one that WeChat itself closes, without a callback, returns to the wallet", async () => {
    const { amy, withdrawal, transfer } = await unconfirmed();
    transfer.state = "FAIL";
    await withdrawalBecomes(amy, withdrawal, "failed");
    assert.equal(await balanceOf(amy), 500);
  });

  for (const state of ["ACCEPTED", "PROCESSING", "TRANSFERING", "CANCELING"] as const) {
    it(`${state} is no end`, async () => {
      const { amy, withdrawal, transfer } = await unconfirmed();
      transfer.state = state;
      await queried(withdrawal);
      assert.equal(await balanceOf(amy), 200);
      assert.notEqual((await amy.call("withdrawal.get", { withdrawal })).status, "succeeded");
      await transfers.finish(transfer, "SUCCESS");
      await withdrawalBecomes(amy, withdrawal, "succeeded");
    });
  }

  it("a refusal keeps the money held and the number unchanged", async () => {
    const amy = await shopperWith(shop, 500);
    const about = wechat.accounts.openid(amy.person);
    const plan = wechat.fail("create_transfer", { status: 403, code: "NOT_ENOUGH" }, { about, times: Infinity });
    const { withdrawal } = await withdraw(amy, 300);
    const { job, cause } = await parkedJob(shop, withdrawal);
    assert.match(cause, /NOT_ENOUGH/);
    assert.equal(await balanceOf(amy), 200);
    plan.times = 0;
    await shop.admin("job.retry", { job });
    await transfers.confirm((await withdrawalBecomes(amy, withdrawal, "needs_confirmation")).params);
    assert.equal(new Set(wechat.calls("create_transfer", about).map(({ body }) => body)).size, 1);
  });

  it("staff give up on one that WeChat always refuses, and it returns to the wallet", async () => {
    const amy = await shopperWith(shop, 500);
    const about = wechat.accounts.openid(amy.person);
    wechat.fail("create_transfer", { status: 403, code: "NO_AUTH" }, { about, times: Infinity });
    const { withdrawal } = await withdraw(amy, 300);
    await parkedJob(shop, withdrawal);
    await assert.rejects(shop.admin("withdrawal.settle", { withdrawal, paid: true }), { code: "conflict" });
    await shop.admin("withdrawal.give_up", { withdrawal });
    await withdrawalBecomes(amy, withdrawal, "failed");
    assert.equal(await balanceOf(amy), 500);
  });

  it("giving up returns nothing that WeChat may still pay", async () => {
    const { amy, withdrawal, params } = await unconfirmed();
    await assert.rejects(shop.admin("withdrawal.give_up", { withdrawal }), { code: "not_found" });
    const plan = wechat.fail("transfer", "lose_request", { about: withdrawal, times: Infinity });
    await parkedJob(shop, withdrawal);
    plan.times = 0;
    await shop.admin("withdrawal.give_up", { withdrawal });
    await queried(withdrawal);
    await transfers.confirm(params);
    await withdrawalBecomes(amy, withdrawal, "succeeded");
    assert.equal(await balanceOf(amy), 200);
  });

  for (const [paid, status, balanceFen] of [
    [true, "succeeded", 200],
    [false, "failed", 500],
  ] as const) {
    it(`one too old for WeChat to remember is not sent again, and an admin settles it as ${status}`, async () => {
      const { amy, withdrawal, transfer } = await unconfirmed();
      const sent = wechat.calls("create_transfer", withdrawal).length;
      const settle = (paid: boolean) => shop.admin("withdrawal.settle", { withdrawal, paid });
      transfer.state = "TRANSFERING";
      await assert.rejects(settle(paid), { code: "conflict" });

      await ageWithdrawal(shop, withdrawal, 31 * DAY_MS);
      transfers.all.delete(withdrawal);
      await eventually(async () => {
        await hasten(shop, withdrawal);
        assert.match(JSON.stringify(await shop.admin("job.list", {})), new RegExp(`${withdrawal} is too old`));
      });
      assert.equal(await balanceOf(amy), 200);

      await settle(paid);
      await settle(paid);
      await assert.rejects(settle(!paid), { code: "conflict" });
      await withdrawalBecomes(amy, withdrawal, status);
      assert.doesNotMatch(JSON.stringify(await shop.admin("job.list", {})), new RegExp(withdrawal));
      assert.deepEqual([wechat.calls("create_transfer", withdrawal).length, await balanceOf(amy)], [sent, balanceFen]);
    });
  }

  it("the smallest and largest amounts go, and those beyond them never reach WeChat", async () => {
    const amy = await shopperWith(shop, 20_000);
    for (const amount_fen of [9, 20_001]) await assert.rejects(withdraw(amy, amount_fen), { code: "bad_request" });
    await withdrawalBecomes(amy, (await withdraw(amy, 10)).withdrawal, "needs_confirmation");
    assert.equal(wechat.calls("create_transfer", wechat.accounts.openid(amy.person)).length, 1);
    const bob = await shopperWith(shop, 20_000);
    await withdrawalBecomes(bob, (await withdraw(bob, 20_000)).withdrawal, "needs_confirmation");
  });

  it("without an openid nothing is held, and a backend can give one", async () => {
    const amy = await shopperWith(shop, 500);
    const campaign = await openGroupBuy(shop, { stock: 2 });
    const bare = shop.as(sign({ sub: amy.user, leader: true }));
    await assert.rejects(bare("wallet.withdraw", { key: "w", amount_fen: 300 }), { code: "not_eligible" });
    await assert.rejects(bare("packet.create", packetOf(500)), { code: "not_eligible" });
    await assert.rejects(bare("group.open", { campaign, key: "g" }), { code: "not_eligible" });
    assert.equal(await balanceOf(amy), 500);
    assert.deepEqual([(await bare("group.mine", {})).items, (await bare("packet.sent", {})).items], [[], []]);

    const as = { user: amy.user, payer: `${MINI_PROGRAM.appid}:${wechat.accounts.openid(amy.person)}` };
    const { withdrawal } = await shop.admin("wallet.withdraw", { key: "w", amount_fen: 300, as });
    await transfers.confirm((await withdrawalBecomes(amy, withdrawal, "needs_confirmation")).params);
  });

  test("one whose package was lost for good is cancelled", async (t) => {
    const shop = await Shop.openFor(t);
    const { transfers } = shop.wechat;
    transfers.repeatsPackage = false;
    shop.wechat.fail("create_transfer", "lose_reply");
    const amy = await shopperWith(shop, 500);
    const { withdrawal } = await withdraw(amy, 300);
    const transfer = await arrival(() => transfers.of(amy.person));
    await eventually(() => assert.equal(transfer.state, "CANCELING"));
    await transfers.finish(transfer, "CANCELLED");
    await withdrawalBecomes(amy, withdrawal, "failed");
    assert.equal(await balanceOf(amy), 500);
    await audit(shop);
  });

  test("the merchant's daily amount and rate hold across users", async (t) => {
    const shop = await Shop.openFor(t, { flags: ["--wechat-daily-fen", "600", "--wechat-calls-per-s", "3"] });
    const { transfers } = shop.wechat;
    const shoppers = await Promise.all([shopperWith(shop, 500), shopperWith(shop, 500)]);
    const startMs = Date.now();
    const attempts = shoppers.flatMap((shopper) => Array.from({ length: 4 }, () => withdraw(shopper, 100)));
    const refusals = (await Promise.allSettled(attempts)).filter((attempt) => attempt.status === "rejected");
    assert.deepEqual(
      refusals.map(({ reason }) => (reason as { code: string }).code),
      ["limit_reached", "limit_reached"],
    );
    // A slow machine only lengthens this span.
    assert.ok((await arrival(() => shop.wechat.calls("create_transfer"), 5)).atMs - startMs >= 1300);

    const failed = await arrival(() => [...transfers.all.values()]);
    await transfers.finish(failed, "FAIL");
    const owner = shoppers.find(({ person }) => person === failed.person);
    assert.ok(owner);
    await withdraw(owner, 100);
    await audit(shop);
  });
});
