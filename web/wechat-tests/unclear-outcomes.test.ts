import assert from "node:assert/strict";
import { after, describe } from "node:test";

import type { Fault, RouteName } from "./stand-in/index.js";
import { keys } from "./stand-in/keys.js";
import { arrival, eventually } from "./support/eventually.js";
import {
  assertPayment,
  audited,
  balanceOf,
  createPacket,
  holdSeat,
  openGroupBuy,
  packetOf,
  paymentBecomes,
  PRICE_FEN,
  refundableSeat,
  shopperWith,
  signInLeader,
  withdrawalBecomes,
} from "./support/money.js";
import { Shop } from "./support/shop.js";
import { ageWithdrawal, hasten, HOUR_MS } from "./support/time.js";

const FAULTS: Record<string, Fault> = {
  "a lost request": "lose_request",
  "a lost reply": "lose_reply",
  "a timeout": "never_reply",
  "a probe's signature": { spoil: { isProbe: true } },
  SYSTEM_ERROR: { status: 500, code: "SYSTEM_ERROR" },
};

const shop = await Shop.open();
after(() => shop.close());
const { wechat } = shop;
const { orders, refunds, transfers } = wechat;
const it = audited(shop);

/** So the number never changed, nor did anything else. */
function assertIdentical(route: RouteName, about: string): void {
  assert.equal(new Set(wechat.calls(route, about).map(({ body }) => body)).size, 1);
}

async function startWithdrawal(prepare: (openid: string) => void = () => undefined) {
  const amy = await shopperWith(shop, 500);
  const openid = wechat.accounts.openid(amy.person);
  prepare(openid);
  const { withdrawal } = await amy.call("wallet.withdraw", { key: "w", amount_fen: 300 });
  return { amy, openid, withdrawal };
}

// No callback is sent here, so the server learns everything by asking.
describe("an unclear outcome", { concurrency: true }, () => {
  for (const [name, fault] of Object.entries(FAULTS)) {
    it(`prepay: after ${name}, the same key gives the same order`, async () => {
      const leader = await signInLeader(shop);
      const about = wechat.accounts.openid(leader.person);
      wechat.fail("prepay", fault, { about });
      const request = packetOf(500);
      await assert.rejects(leader.call("packet.create", request), { code: "unavailable" });
      const { payment } = await leader.call("packet.create", request);
      assert.equal(wechat.calls("prepay", about).length, 2);
      assertIdentical("prepay", about);
      orders.payQuietly(payment.params);
      await paymentBecomes(shop, payment.id, { status: "paid" });
    });

    it(`query: after ${name}, the payment is still found`, async () => {
      const { leader, packet, payment } = await createPacket(shop);
      const plan = wechat.fail("order", fault, { about: payment.id });
      orders.payQuietly(payment.params);
      await paymentBecomes(shop, payment.id, { status: "paid" });
      assert.equal(plan.times, 0);
      await eventually(() => leader.call("packet.grab", { packet }));
    });

    it(`close: after ${name}, the order is closed on both sides`, async () => {
      const amy = await shop.signIn();
      const { group, payment } = await holdSeat(amy, { campaign: await openGroupBuy(shop) });
      const plan = wechat.fail("close", fault, { about: payment.id });
      await amy.call("group.leave", { group });
      await paymentBecomes(shop, payment.id, { status: "closed" });
      assert.deepEqual([plan.times, orders.of(amy.person)[0]?.state], [0, "CLOSED"]);
    });

    for (const route of ["refund", "create_refund"] as const) {
      it(`${route}: after ${name}, one refund is made`, async () => {
        const seat = await refundableSeat(shop);
        const plan = wechat.fail(route, fault, { about: seat.about });
        await seat.cancel();
        (await seat.refund()).status = "SUCCESS";
        await paymentBecomes(shop, seat.payment, { refunded_fen: PRICE_FEN });
        assert.deepEqual([plan.times, refunds.of(seat.shopper.person).length], [0, 1]);
        assertIdentical("create_refund", seat.about);
      });
    }

    it(`create_transfer: after ${name}, the user confirms one transfer`, async () => {
      let plan = { times: 1 };
      const { amy, openid, withdrawal } = await startWithdrawal((about) => {
        plan = wechat.fail("create_transfer", fault, { about });
      });
      assert.equal(await balanceOf(amy), 200);
      await transfers.confirm((await withdrawalBecomes(amy, withdrawal, "needs_confirmation")).params);
      await withdrawalBecomes(amy, withdrawal, "succeeded");
      assert.deepEqual([plan.times, transfers.of(amy.person).length, await balanceOf(amy)], [0, 1, 200]);
      assertIdentical("create_transfer", openid);
    });

    it(`transfer: after ${name}, its end is still found`, async () => {
      const { amy, openid, withdrawal } = await startWithdrawal();
      await withdrawalBecomes(amy, withdrawal, "needs_confirmation");
      const plan = wechat.fail("transfer", fault, { about: withdrawal });
      await eventually(() => assert.equal(plan.times, 0));
      (await arrival(() => transfers.of(amy.person))).state = "SUCCESS";
      await withdrawalBecomes(amy, withdrawal, "succeeded");
      assert.equal(await balanceOf(amy), 200);
      assertIdentical("create_transfer", openid);
    });

    it(`cancel: after ${name}, the wallet waits for CANCELLED`, async () => {
      const { amy, withdrawal } = await startWithdrawal();
      await withdrawalBecomes(amy, withdrawal, "needs_confirmation");
      const transfer = await arrival(() => transfers.of(amy.person));
      const plan = wechat.fail("cancel", fault, { about: withdrawal });
      await ageWithdrawal(shop, withdrawal, 25 * HOUR_MS);
      await eventually(() => assert.equal(transfer.state, "CANCELING"));
      assert.deepEqual([plan.times, await balanceOf(amy)], [0, 200]);
      transfer.state = "CANCELLED";
      await eventually(async () => {
        await hasten(shop, withdrawal);
        assert.equal(await balanceOf(amy), 500);
      });
    });
  }

  for (const [name, spoil] of Object.entries({ forged: { key: keys.stranger }, stale: { ageS: 301 } })) {
    it(`a ${name} reply that says "paid" is not believed`, async () => {
      const { payment } = await createPacket(shop);
      const plan = wechat.fail("order", { spoil }, { about: payment.id, times: Infinity });
      orders.payQuietly(payment.params);
      const askedBefore = wechat.calls("order", payment.id).length;
      await arrival(() => wechat.calls("order", payment.id), askedBefore + 1);
      await assertPayment(shop, payment.id, { status: "pending" });
      plan.times = 0;
      await paymentBecomes(shop, payment.id, { status: "paid" });
    });
  }

  it("an order that is paid just before it is closed is refunded", async () => {
    const amy = await shop.signIn();
    const { group, payment } = await holdSeat(amy, { campaign: await openGroupBuy(shop) });
    const closing = wechat.fail("close", "lose_request", { about: payment.id, times: Infinity });
    await amy.call("group.leave", { group });
    await arrival(() => wechat.calls("close", payment.id));

    // The next query still says NOTPAY, and the payment lands before its reply does.
    let release = () => {};
    const query = wechat.fail("order", { until: new Promise<void>((done) => (release = done)) }, { about: payment.id });
    await eventually(() => assert.equal(query.times, 0));
    orders.payQuietly(payment.params);
    closing.times = 0;
    release();

    await refunds.settle(await arrival(() => refunds.of(amy.person)));
    await assertPayment(shop, payment.id, { status: "paid", refunded_fen: PRICE_FEN });
  });

  it("an order is prepared again, unchanged, before its prepay id lapses", async () => {
    const [leader, request] = [await signInLeader(shop), packetOf(500)];
    const { payment } = await leader.call("packet.create", request);
    await leader.call("packet.create", request);
    assert.equal(wechat.calls("prepay", payment.id).length, 1);
    await shop.server.sql(
      `UPDATE payments SET created_at_ms = created_at_ms - ${1.9 * HOUR_MS} WHERE id = '${payment.id}'`,
    );
    await orders.pay((await leader.call("packet.create", request)).payment.params);
    assert.equal(wechat.calls("prepay", payment.id).length, 2);
    assertIdentical("prepay", payment.id);
  });

  it("an order that WeChat never heard of is closed", async () => {
    const [amy, campaign] = await Promise.all([shop.signIn(), openGroupBuy(shop, { hold_s: 3 })]);
    wechat.fail("prepay", "lose_request", { about: wechat.accounts.openid(amy.person) });
    await assert.rejects(holdSeat(amy, { campaign }), { code: "unavailable" });
    const [seat] = (await amy.call("group.mine", {})).items;
    await paymentBecomes(shop, seat?.payment ?? "", { status: "closed" });
  });
});
