import assert from "node:assert/strict";
import { after, afterEach, describe, it } from "node:test";

import { dayOf } from "./stand-in/beijing.js";
import type { Line } from "./stand-in/bills.js";
import { arrival } from "./support/eventually.js";
import { audit, buySeat, createPacket, openGroupBuy, PRICE_FEN } from "./support/money.js";
import { Shop } from "./support/shop.js";
import { DAY_MS, moveToPastDay } from "./support/time.js";

/** A day's trade, some days ago: two payments, a refund of one of them, and an order that was never paid. */
async function trade(shop: Shop) {
  const [amy, campaign] = await Promise.all([shop.signIn(), openGroupBuy(shop, {}, 'Pears, "ripe", 2 kg')]);
  const seat = await buySeat(shop, amy, { campaign });
  await shop.admin("group.cancel", { group: seat.group });
  const refund = await arrival(() => shop.wechat.refunds.of(amy.person));
  await shop.wechat.refunds.settle(refund);
  const order = await shop.wechat.orders.pay((await createPacket(shop, { total_fen: 1999 })).payment.params);
  await createPacket(shop);
  const day = await moveToPastDay(shop);
  return { day, order, refund, payment: order.request.out_trade_no, refundNumber: refund.request.out_refund_no };
}

const shop = await Shop.open();
after(() => shop.close());
const { wechat } = shop;
const { day, order, refund, payment, refundNumber } = await trade(shop);

function check(edit = (lines: Line[]) => lines) {
  wechat.bills.edit = edit;
  return shop.admin("bill.check", { day });
}

const changing = (column: string, value: string, change: Line) => (lines: Line[]) =>
  lines.map((line) => (line[column] === value ? { ...line, ...change } : line));
const without = (column: string, value: string) => (lines: Line[]) => lines.filter((line) => line[column] !== value);
const adding = (state: string, change: Line) => (lines: Line[]) => [
  ...lines,
  { ...lines.find((line) => line.交易状态 === state), ...change },
];

describe("the trade bill", () => {
  afterEach(() => audit(shop));

  it("matches a day's payments and refunds", async () => {
    const bill = await check();
    assert.deepEqual(bill, { ...bill, day, status: "matched", lines: 3, mismatch_count: 0, mismatches: [] });
    assert.deepEqual(await shop.events("bill_mismatch"), []);
  });

  it("leaves out the merchant's other trade", async () => {
    assert.equal((await check(adding("SUCCESS", { 商户订单号: "till0001", 商户数据包: "" }))).status, "matched");
  });

  it("compares the order's amount with the ledger, and not what is left after a coupon", async () => {
    const withCoupon = changing("商户订单号", payment, { 应结订单金额: "14.99", 代金券金额: "5.00" });
    assert.equal((await check(withCoupon)).status, "matched");
  });

  const MISMATCHES: [(lines: Line[]) => Line[], { kind: string; of: string } & Record<string, unknown>][] = [
    [
      changing("商户订单号", payment, { 订单金额: "19.98" }),
      { kind: "amount", of: "payment", number: payment, bill_fen: 1998, ledger_fen: 1999 },
    ],
    [
      changing("交易状态", "REFUND", { 申请退款金额: "0.10" }),
      { kind: "amount", of: "refund", number: refundNumber, bill_fen: 10, ledger_fen: PRICE_FEN },
    ],
    [without("商户订单号", payment), { kind: "not_in_bill", of: "payment", number: payment, ledger_fen: 1999 }],
    [without("交易状态", "REFUND"), { kind: "not_in_bill", of: "refund", number: refundNumber, ledger_fen: PRICE_FEN }],
    [
      adding("SUCCESS", { 商户订单号: "forgotten1", 订单金额: "7.00" }),
      { kind: "not_in_ledger", of: "payment", number: "forgotten1", bill_fen: 700 },
    ],
    [
      adding("REFUND", { 商户退款单号: "byhand1", 申请退款金额: "1.00" }),
      { kind: "not_in_ledger", of: "refund", number: "byhand1", bill_fen: 100 },
    ],
  ];
  for (const [edit, mismatch] of MISMATCHES) {
    it(`reports a ${mismatch.of} as ${mismatch.kind}`, async () => {
      await check();
      const told = (await shop.events("bill_mismatch")).length;
      const bill = await check(edit);
      assert.deepEqual(bill, { ...bill, status: "mismatched", mismatch_count: 1, mismatches: [mismatch] });
      assert.deepEqual(
        (await shop.admin("bill.list", {})).items.find((listed) => listed.day === day),
        bill,
      );
      const events = (await shop.events("bill_mismatch")).slice(told);
      assert.deepEqual(
        events.map(({ day, mismatches }) => ({ day, mismatches })),
        [{ day, mismatches: 1 }],
      );
    });
  }

  it("counts every mismatch, and lists the first hundred", async () => {
    const strays = (lines: Line[]) =>
      Array.from({ length: 120 }, (_, index) => ({ ...lines[0], 商户订单号: `stray${index}` }));
    const { mismatch_count, mismatches } = await check((lines) => [...lines, ...strays(lines)]);
    assert.deepEqual([mismatch_count, mismatches.length], [120, 100]);
  });

  it("is empty when WeChat has none, which matches only a day without trade", async () => {
    assert.equal((await check(() => [])).mismatch_count, 3);
    const quiet = await shop.admin("bill.check", { day: dayOf(Date.parse(day) - 9 * DAY_MS) });
    assert.deepEqual([quiet.status, quiet.lines], ["matched", 0]);
  });

  it("allows for what WeChat dates on the other side of midnight", async (t) => {
    const before = [order.paidAtMs, refund.createdAtMs] as const;
    t.after(() => ([order.paidAtMs, refund.createdAtMs] = before));
    [order.paidAtMs, refund.createdAtMs] = [refund.createdAtMs - DAY_MS, refund.createdAtMs - DAY_MS];
    const [bill, earlier] = [await check(), await shop.admin("bill.check", { day: dayOf(refund.createdAtMs) })];
    assert.deepEqual([bill.status, bill.lines, earlier.status, earlier.lines], ["matched", 1, "matched", 2]);
  });

  it("fails if the file is not the one that was hashed", async (t) => {
    const { damage } = wechat.bills;
    t.after(() => (wechat.bills.damage = damage));
    wechat.bills.damage = (file) => file.replaceAll("19.99", "19.98");
    const { status, cause } = await check();
    assert.equal(status, "failed");
    assert.match(cause ?? "", /hash|SHA/i);
  });

  it("fails on a reply that is unsigned, lost or not ready, and passes next time", async () => {
    const faults = [
      ["bill", { spoil: { isProbe: true } }],
      ["bill", { status: 400, code: "STATEMENT_CREATING" }],
      ["download", "lose_reply"],
    ] as const;
    for (const [route, fault] of faults) {
      wechat.fail(route, fault, { about: route === "bill" ? day : "" });
      assert.equal((await check()).status, "failed");
    }
    assert.equal((await check()).status, "matched");
  });

  it("is for admins, and for days that are over", async () => {
    await assert.rejects((await shop.signIn()).call("bill.check", { day }), { code: "forbidden" });
    for (const day of ["yesterday", "2027-02-30", dayOf(Date.now() + DAY_MS)]) {
      await assert.rejects(shop.admin("bill.check", { day }), { code: "bad_request" });
    }
  });

  it("is checked unasked, also for a day when the server was down", async (t) => {
    const shop = await Shop.openFor(t);
    const { day, payment } = await trade(shop);
    shop.wechat.bills.edit = without("商户订单号", payment);
    await shop.restart();
    assert.equal((await arrival(() => shop.events("bill_mismatch"))).day, day);
    const bill = (await shop.admin("bill.list", {})).items.find((bill) => bill.day === day);
    assert.deepEqual(bill?.mismatches, [{ kind: "not_in_bill", of: "payment", number: payment, ledger_fen: 1999 }]);
  });
});
