import assert from "node:assert/strict";
import { after, describe, it } from "node:test";

import { sign } from "../client/test/support/server.js";
import { MINI_PROGRAM, OFFICIAL_ACCOUNT } from "./stand-in/accounts.js";
import { PNG } from "./stand-in/qr-codes.js";
import { eventually } from "./support/eventually.js";
import { audit, createPacket } from "./support/money.js";
import { claimsOf, Shop, type Shopper, unique } from "./support/shop.js";
import { DAY_MS } from "./support/time.js";

const shop = await Shop.open({ settings: { RALLYCAST_LOG_LEVEL: "trace" } });
after(() => shop.close());
const { wechat } = shop;
const { accounts } = wechat;
const phones: string[] = [];

async function withPhone({ person, call }: Shopper, number: string): Promise<Shopper> {
  phones.push(number);
  return shop.shopper(person, await call("wechat.set_phone", { code: accounts.phoneCode(person, number) }));
}

async function inChat({ person, call }: Shopper, ...info: [chat: string, options?: object]): Promise<Shopper> {
  const { encryptedData, iv } = accounts.groupEnterInfo(person, ...info);
  return shop.shopper(person, await call("wechat.set_chat", { encrypted_data: encryptedData, iv }));
}

describe("sign-in", { concurrency: true }, () => {
  it("a code becomes a token for a week, and a person is always the same user", async () => {
    const amy = await shop.signIn(unique(), "her phone");
    assert.match(amy.user, /^wx_[0-9a-f]{24}$/);
    assert.equal(Math.round((amy.expires_at_ms - Date.now()) / DAY_MS), 7);
    const { sub, device, payer } = claimsOf(amy.token);
    assert.deepEqual(
      [sub, device, payer],
      [amy.user, "her phone", `${MINI_PROGRAM.appid}:${accounts.openid(amy.person)}`],
    );
    assert.equal((await amy.call("queue.join", { campaign: await shop.openQueue() })).number, 1);
    assert.equal((await shop.signIn(amy.person)).user, amy.user);
    assert.notEqual((await shop.signIn()).user, amy.user);
    assert.deepEqual(await shop.admin("wechat.find", { open_id: accounts.openid(amy.person) }), { user: amy.user });
    assert.equal((await amy.call("server.get", {})).wechat, true);
  });

  it("first sign-ins that race make one user", async () => {
    const person = unique();
    const sessions = await Promise.all(Array.from({ length: 6 }, () => shop.signIn(person)));
    assert.equal(new Set(sessions.map(({ user }) => user)).size, 1);
  });

  it("a code works once, and a made-up one never", async () => {
    const code = accounts.login(unique());
    await shop.guest("wechat.sign_in", { code });
    for (const bad of [code, "made-up", `${accounts.login(unique())}&x=1`]) {
      await assert.rejects(shop.guest("wechat.sign_in", { code: bad }), { code: "unauthenticated" });
    }
  });

  for (const [fault, expected] of [
    [{ errcode: 40226 }, "risk_blocked"],
    [{ errcode: 45011 }, "rate_limited"],
    [{ errcode: -1 }, "unavailable"],
    [{ errcode: 40125 }, "unavailable"],
    ["lose_reply", "unavailable"],
    ["never_reply", "unavailable"],
  ] as const) {
    it(`${JSON.stringify(fault)} from WeChat is ${expected}`, async () => {
      const code = accounts.login(unique());
      wechat.fail("login", fault, { about: code });
      await assert.rejects(shop.guest("wechat.sign_in", { code }), { code: expected });
    });
  }

  it("a token renews without a code, and keeps its claims", async () => {
    const amy = await inChat(await withPhone(await shop.signIn(unique(), "a tablet"), "13800130001"), "chat-1");
    const renewed = await amy.call("wechat.renew", {});
    const lasting = (token: string) =>
      ["sub", "device", "chat", "payer", "phone_mark"].map((claim) => claimsOf(token)[claim]);
    assert.ok(lasting(amy.token).every(Boolean));
    assert.deepEqual(lasting(renewed.token), lasting(amy.token));

    const nearlyOver = shop.as(sign({ ...claimsOf(amy.token), exp: Math.floor(Date.now() / 1000) + 600 }));
    assert.ok((await nearlyOver("wechat.renew", {})).expires_at_ms > Date.now() + 6 * DAY_MS);
    const over = shop.as(sign({ ...claimsOf(amy.token), exp: Math.floor(Date.now() / 1000) - 600 }));
    await assert.rejects(over("wechat.renew", {}), { code: /unauthenticated|token_expired/ });
  });

  it("only a WeChat user's own token renews", async () => {
    const amy = await shop.signIn();
    await assert.rejects(shop.as(sign({ sub: "from-a-backend" }))("wechat.renew", {}), { code: "forbidden" });
    await assert.rejects(shop.admin("wechat.renew", { as: amy.user }), { code: "forbidden" });
  });

  it("two accounts with one phone, or on one device, get one ticket", async () => {
    const campaign = await shop.openQueue();
    const amy = await withPhone(await shop.signIn(unique(), "shared"), "13800130002");
    assert.equal(amy.has_phone, true);
    await amy.call("queue.join", { campaign });
    const bob = await withPhone(await shop.signIn(), "13800130002");
    for (const other of [bob, await shop.signIn(bob.person), await shop.signIn(unique(), "shared")]) {
      await assert.rejects(other.call("queue.join", { campaign }), { code: "risk_blocked" });
    }
    const as = { user: "from-a-backend", phone: "+86 138-0013-0002" };
    await assert.rejects(shop.admin("queue.join", { campaign, as }), { code: "risk_blocked" });
    await (await withPhone(await shop.signIn(), "13800130003")).call("queue.join", { campaign });
  });

  it("the block list knows a verified phone by its number", async () => {
    const campaign = await shop.openQueue();
    const { entry } = await shop.admin("risk.set", { kind: "phone", value: "+86 138 0013 0004", list: "block" });
    const amy = await withPhone(await shop.signIn(), "13800130004");
    await assert.rejects(amy.call("queue.join", { campaign }), { code: "risk_blocked" });
    await shop.admin("risk.unset", { entry });
    await eventually(() => amy.call("queue.join", { campaign }));
  });

  it("a phone's code must be fresh, the caller's own, and from this app", async () => {
    const amy = await shop.signIn();
    const used = accounts.phoneCode(amy.person, "13800130005");
    await amy.call("wechat.set_phone", { code: used });
    const bob = await shop.signIn();
    const foreign = accounts.phoneCode(bob.person, "13800130005", OFFICIAL_ACCOUNT.appid);
    // Not `unauthenticated`, at which a client would throw its token away.
    for (const code of [used, accounts.phoneCode(amy.person, "13800130005"), foreign]) {
      await assert.rejects(bob.call("wechat.set_phone", { code }), { code: "bad_request" });
    }
    assert.equal((await bob.call("wechat.renew", {})).has_phone, false);
  });

  it("a packet binds to the chat of its first grabber", async () => {
    const { packet, payment } = await createPacket(shop, { total_fen: 300, count: 3, bind_chat: true });
    await wechat.orders.pay(payment.params);
    const amy = await inChat(await shop.signIn(), "family");
    await eventually(() => amy.call("packet.grab", { packet }));
    for (const outsider of [await shop.signIn(), await inChat(await shop.signIn(), "office")]) {
      await assert.rejects(outsider.call("packet.grab", { packet }), { code: "wrong_chat" });
    }
    const bob = await inChat(await shop.signIn(), "family", { field: "openGId" });
    assert.deepEqual(await bob.call("packet.grab", { packet }), { amount_fen: 100 });
    await audit(shop);
  });

  it("every chat that cannot be believed gets the same answer, which is no padding oracle", async () => {
    const [amy, bob] = await Promise.all([shop.signIn(), shop.signIn()]);
    const beforeLogin = accounts.groupEnterInfo(amy.person, "family");
    await shop.signIn(amy.person);
    const good = accounts.groupEnterInfo(amy.person, "family");
    const bytes = Buffer.from(good.encryptedData, "base64");
    const flipped = (index: number) =>
      Buffer.from(bytes.map((byte, at) => (at === index ? byte ^ 0x55 : byte))).toString("base64");
    const attempts = [
      beforeLogin,
      accounts.groupEnterInfo(bob.person, "family"),
      accounts.groupEnterInfo(amy.person, "family", { appid: OFFICIAL_ACCOUNT.appid }),
      accounts.groupEnterInfo(amy.person, "family", { ageS: 660 }),
      accounts.groupEnterInfo(amy.person, "family", { field: "other" }),
      { ...good, encryptedData: flipped(bytes.length - 17) },
      { ...good, encryptedData: flipped(20) },
      { ...good, encryptedData: bytes.subarray(1).toString("base64") },
      { ...good, encryptedData: "not base64!" },
      { ...good, iv: "c2hvcnQ=" },
    ];
    const messages = new Set<string>();
    for (const { encryptedData, iv } of attempts) {
      await assert.rejects(amy.call("wechat.set_chat", { encrypted_data: encryptedData, iv }), (error: Error) => {
        messages.add(error.message);
        return "code" in error && error.code === "bad_request";
      });
    }
    assert.equal(messages.size, 1);
    assert.equal(claimsOf((await inChat(amy, "family")).token).chat, "family");
  });

  it("a name and an avatar are kept, and shown to others", async () => {
    const { person, call } = await shop.signIn();
    await call("wechat.set_profile", { avatar: PNG.toString("base64") });
    await call("wechat.set_profile", { name: "小美🌸" });
    const amy = await shop.signIn(person);
    const response = await fetch(amy.avatar);
    assert.equal(response.headers.get("content-type"), "image/png");
    assert.deepEqual(Buffer.from(await response.arrayBuffer()), PNG);

    const { packet, payment } = await createPacket(shop);
    await wechat.orders.pay(payment.params);
    await eventually(() => amy.call("packet.grab", { packet }));
    const [grab] = (await amy.call("packet.grabs", { packet })).items;
    assert.deepEqual([grab?.name, grab?.avatar], ["小美🌸", amy.avatar]);
  });

  it("an avatar is a small picture, and nothing that a browser would run", async () => {
    const amy = await shop.signIn();
    const ofSize = (size: number) => Buffer.concat([PNG], size).toString("base64");
    await amy.call("wechat.set_profile", { avatar: ofSize(45_000) });
    const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"><script>1</script></svg>').toString("base64");
    for (const avatar of [ofSize(45_001), svg, "not base64!"]) {
      await assert.rejects(amy.call("wechat.set_profile", { avatar }), { code: "bad_request" });
    }
    assert.equal((await fetch(`${shop.url}/v1/wechat/avatar?id=nobody`)).status, 404);
  });

  it("a user's WeChat data is exported, and erased", async () => {
    const amy = await inChat(await withPhone(await shop.signIn(), "13800130006"), "family");
    const { avatar } = await amy.call("wechat.set_profile", { name: "Amy Pond", avatar: PNG.toString("base64") });
    const exported = async () =>
      JSON.stringify(await shop.admin("user.export", { user: amy.user }), ["wechat", "name"]);
    assert.match(await exported(), /Amy Pond/);

    await shop.admin("user.erase", { user: amy.user });
    assert.doesNotMatch(await exported(), /Amy Pond/);
    assert.equal((await fetch(avatar)).status, 404);
    await assert.rejects(inChat(amy, "family"), { code: "bad_request" });
    const back = await shop.signIn(amy.person);
    assert.deepEqual([back.name, back.avatar, back.has_phone], ["", "", false]);
  });
});

it("after all that, no reply, token or log line holds a session key, a secret or a phone number", async () => {
  const tokens = shop.replies.match(/eyJ[\w-]+\.[\w-]+/g) ?? [];
  const said = [shop.replies, shop.log, ...tokens.map((token) => JSON.stringify(claimsOf(token)))].join();
  const accessTokens = wechat.calls("phone").map(({ query }) => query.get("access_token") ?? "");
  for (const found of [tokens, shop.log, accessTokens, phones]) assert.notEqual(found.length, 0);
  const secrets = [...accounts.sessionKeys, ...accessTokens, ...phones, MINI_PROGRAM.secret];
  assert.deepEqual(
    secrets.filter((secret) => said.includes(secret)),
    [],
  );
  const ledger = await shop.server.sql(".dump");
  assert.deepEqual(
    phones.filter((phone) => ledger.includes(phone)),
    [],
  );
});
