import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { arrival, eventually } from "./support/eventually.js";
import { audit, buySeat, openGroupBuy, parkedJob } from "./support/money.js";
import { Shop, type Shopper } from "./support/shop.js";
import { HOUR_MS } from "./support/time.js";

const TEMPLATES = {
  nearly_your_turn: "thing1={title};character_string2=No.{number};number3={rank}",
  won: "thing1={title};number2={number};time3={time}",
  group_formed: "thing1={title};amount2={amount};phrase3=拼团成功;date4={time}",
  group_failed:
    "thing1={title};number2={amount};name3={title};character_string4={title};phrase5={title};letter6={title}",
  refunded: "amount1={amount};time2={time}",
};

const shop = await Shop.open({ templates: TEMPLATES, flags: ["--wechat-version", "trial", "--time-zone", "+05:45"] });
after(() => shop.close());
const { wechat } = shop;
const { messages } = wechat;

async function consent(shop: Shop, { person, call, templates }: Shopper, ...types: string[]): Promise<void> {
  const ids = types.map((type) => templates[type] ?? "");
  shop.wechat.messages.accept(person, ids);
  await call("wechat.consent", { templates: ids });
}

async function subscriber(shop: Shop, ...types: string[]) {
  const shopper = await shop.signIn();
  await consent(shop, shopper, ...types);
  return { ...shopper, openid: shop.wechat.accounts.openid(shopper.person) };
}

async function win(shop: Shop, shopper: Shopper, title?: string): Promise<string> {
  const campaign = await shop.openQueue(title);
  await shopper.call("queue.join", { campaign });
  await shop.admin("queue.release", { campaign, count: 1, key: "first" });
  return campaign;
}

/** Waits until every event so far has had its job, and that is over. A later subscriber's message shows the first. */
async function settled(shop: Shop): Promise<void> {
  const witness = await subscriber(shop, "won");
  await win(shop, witness);
  await arrival(() => shop.wechat.messages.to(witness.person));
  const running = `SELECT id FROM jobs WHERE lane = 'wechat_message' AND due_at_ms < ${Date.now() + HOUR_MS}`;
  const ids = (await shop.server.sql(running)).split("\n").map((id) => `'${id}'`);
  await eventually(async () => assert.equal(await shop.server.sql(`${running} AND id IN (${ids.join()})`), ""));
}

describe("subscribe messages", { concurrency: true }, () => {
  it("a shopper hears that their turn is near, and that they won", async () => {
    const amy = await subscriber(shop, "nearly_your_turn", "won");
    const campaign = await win(shop, amy);
    await arrival(() => messages.to(amy.person), 1);
    const won = (await shop.events("won")).find(({ user }) => user === amy.user);
    const time3 = new Date(Number(won?.at_ms) + 5.75 * HOUR_MS).toISOString().slice(0, 16).replace("T", " ");
    const common = { person: amy.person, page: `pages/queue/queue?campaign=${campaign}`, state: "trial" };
    assert.deepEqual(
      new Set(messages.to(amy.person)),
      new Set([
        {
          ...common,
          template: "nearly_your_turn-id",
          values: { thing1: "Free tea", character_string2: "No.1", number3: "1" },
        },
        { ...common, template: "won-id", values: { thing1: "Free tea", number2: "1", time3 } },
      ]),
    );
  });

  it("members hear that their group formed", async () => {
    const [amy, campaign] = [await subscriber(shop, "group_formed"), await openGroupBuy(shop, { price_fen: 1205 })];
    const { group } = await buySeat(shop, amy, { campaign });
    await buySeat(shop, await shop.signIn(), { group });
    const { page, values } = await arrival(() => messages.to(amy.person));
    assert.equal(page, `pages/group/group?campaign=${campaign}&group=${group}`);
    assert.deepEqual(values, { ...values, thing1: "Pears", amount2: "¥12.05", phrase3: "拼团成功" });
    await audit(shop);
  });

  it("they hear that it failed and of the refund, in fields cut to each limit", async () => {
    const amy = await subscriber(shop, "group_failed", "refunded");
    const campaign = await openGroupBuy(
      shop,
      {},
      "🍐砀山酥梨五斤装现摘现发包邮到家 Dangshan pears, picked today and sent to your door",
    );
    const { group } = await buySeat(shop, amy, { campaign });
    await shop.admin("group.cancel", { group });
    assert.deepEqual((await arrival(() => messages.to(amy.person))).values, {
      thing1: "砀山酥梨五斤装现摘现发包邮到家 Dang",
      number2: "9.90",
      name3: "砀山酥梨五斤装现摘现",
      character_string4: "Dangshanpears,pickedtodayandsent",
      phrase5: "砀山酥梨五",
      letter6: "Dangshanpearspickedtodayandsentt",
    });
    await wechat.refunds.settle(await arrival(() => wechat.refunds.of(amy.person)));
    const { template, page, values } = await arrival(() => messages.to(amy.person), 1);
    assert.deepEqual([template, page, values.amount1], ["refunded-id", undefined, "¥9.90"]);
    await audit(shop);
  });

  for (const [title, shown] of [
    ["{number} cups", "{number} cups"],
    ["🧋🧋", "-"],
  ]) {
    it(`the title ${title} is shown as ${shown}`, async () => {
      const amy = await subscriber(shop, "won");
      await win(shop, amy, title);
      assert.equal((await arrival(() => messages.to(amy.person))).values.thing1, shown);
    });
  }

  it("each consent allows one message of its own template", async () => {
    const [amy, bob] = [await subscriber(shop, "won"), await shop.signIn()];
    await consent(shop, amy, "won");
    await Promise.all([amy, amy, amy, amy, bob].map((shopper) => win(shop, shopper)));
    await settled(shop);
    assert.deepEqual(
      messages.to(amy.person).map(({ template }) => template),
      ["won-id", "won-id"],
    );
    assert.equal(wechat.calls("send", amy.openid).length, 2);
    assert.equal(wechat.calls("send", wechat.accounts.openid(bob.person)).length, 0);
  });

  it("consent is for one to five of the server's templates", async () => {
    const amy = await shop.signIn();
    assert.deepEqual(Object.keys(amy.templates).sort(), Object.keys(TEMPLATES).sort());
    for (const templates of [[], ["won-id", "unknown"], Array<string>(6).fill("won-id")]) {
      await assert.rejects(amy.call("wechat.consent", { templates }), { code: "bad_request" });
    }
  });

  it("a user's messages go one at a time", async () => {
    const amy = await subscriber(shop, "won", "nearly_your_turn");
    let release = () => {};
    wechat.fail("send", { until: new Promise<void>((done) => (release = done)) }, { about: amy.openid });
    await win(shop, amy);
    await arrival(() => wechat.calls("send", amy.openid));
    // Without its turn, the second would have gone by now.
    await sleep(1500);
    const [, second] = wechat.calls("send", amy.openid);
    release();
    assert.equal(second, undefined);
    await arrival(() => messages.to(amy.person), 1);
  });

  for (const errcode of [-1, 45009, 45011, 43108, 40001, 40014, 42001]) {
    it(`${errcode} is tried again, on the same consent`, async () => {
      const amy = await subscriber(shop, "won");
      wechat.fail("send", { errcode }, { about: amy.openid, times: 2 });
      await win(shop, amy);
      await arrival(() => messages.to(amy.person));
      assert.equal(wechat.calls("send", amy.openid).length, 3);
    });
  }

  for (const errcode of [40003, 40037, 41030, 47003, 45168, 43107]) {
    it(`${errcode} is dropped, and staff are told`, async () => {
      const amy = await subscriber(shop, "won");
      await consent(shop, amy, "won");
      wechat.fail("send", { errcode }, { about: amy.openid });
      await win(shop, amy);
      const event = await arrival(async () =>
        (await shop.events("message_dropped")).filter(({ user }) => user === amy.user),
      );
      assert.deepEqual([event.template, event.code], ["won-id", errcode]);
      await settled(shop);
      assert.equal(wechat.calls("send", amy.openid).length, 1);
      assert.match(shop.log, new RegExp(`${errcode}`));
    });
  }

  it("43101 is routine, and ends the consents that WeChat no longer has", async () => {
    const amy = await shop.signIn();
    for (let tap = 0; tap < 3; tap++) await amy.call("wechat.consent", { templates: ["won-id"] });
    await win(shop, amy);
    await win(shop, amy);
    await settled(shop);
    assert.equal(wechat.calls("send", wechat.accounts.openid(amy.person)).length, 1);
    assert.deepEqual(
      (await shop.events("message_dropped")).filter(({ user }) => user === amy.user),
      [],
    );
  });

  it("a message whose reply is lost is not sent twice", async () => {
    const amy = await subscriber(shop, "won");
    await consent(shop, amy, "won");
    wechat.fail("send", "lose_reply", { about: amy.openid });
    await win(shop, amy);
    await settled(shop);
    assert.equal(messages.to(amy.person).length, 1);
  });

  it("an erased user gets none", async () => {
    const amy = await subscriber(shop, "won");
    await shop.admin("user.erase", { user: amy.user });
    await win(shop, amy);
    await settled(shop);
    assert.deepEqual(messages.to(amy.person), []);
  });

  it("one access token serves until it is refused, or nearly over", async (t) => {
    const shop = await Shop.openFor(t, { templates: { won: TEMPLATES.won } });
    const { accounts } = shop.wechat;
    const counts = () => [shop.wechat.calls("token").length, shop.wechat.calls("send").length];
    await Promise.all([settled(shop), settled(shop), settled(shop)]);
    assert.deepEqual(counts(), [1, 3]);

    accounts.revokeTokens();
    accounts.tokenLifeS = 60;
    await settled(shop);
    assert.deepEqual(counts(), [2, 5]);
    await settled(shop);
    assert.deepEqual(counts(), [3, 6]);
  });

  it("without a token they reach staff, whose late retry leaves out a turn that is long past", async (t) => {
    const shop = await Shop.openFor(t, { templates: TEMPLATES, flags: ["--job-max-failures", "1"] });
    const plan = shop.wechat.fail("token", { errcode: 40164 }, { times: Infinity });
    const amy = await subscriber(shop, "nearly_your_turn", "won");
    await win(shop, amy);
    await arrival(async () => (await shop.admin("job.list", {})).items, 1);
    assert.match((await parkedJob(shop, "wechat_message")).cause, /40164/);

    await shop.server.sql(`UPDATE events SET body = json_set(body, '$.at_ms', ${Date.now() - 660_000})`);
    plan.times = 0;
    await shop.admin("job.retry", { job: "wechat_message" });
    await settled(shop);
    assert.deepEqual(
      shop.wechat.messages.to(amy.person).map(({ template }) => template),
      ["won-id"],
    );
  });
});
