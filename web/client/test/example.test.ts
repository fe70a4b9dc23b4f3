// Runs the example mini-program against the real server, and a stand-in for WeChat.

import assert from "node:assert/strict";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test, type TestContext } from "node:test";

import { StandIn } from "../../wechat-tests/stand-in/index.js";
import { PNG } from "../../wechat-tests/stand-in/qr-codes.js";
import type { ResultOf, StateOf } from "../src/index.js";
import { launch } from "./support/example.js";
import { Loopback } from "./support/loopback.js";
import { sign } from "./support/server.js";
import { openShop } from "./support/shop.js";
import { until } from "./support/wait.js";

const PEACHES = { title: "Peaches", group: { size: 2, stock: 10, price_fen: 990, expires_in_s: 600 } };

interface Data {
  campaign?: string;
  ticket?: StateOf<"ticket"> | null;
  state?: { status: string } | null;
  invite?: string;
  inviteCode?: string;
  canBoost?: boolean;
  outcome?: string;
  grabbedFen?: number;
  balanceFen?: number;
  withdrawals?: ResultOf<"withdrawal.get">[];
  user?: string;
  name?: string;
  avatar?: string;
  hasPhone?: boolean;
  rewards?: unknown[];
}

const form = (value: object) => ({ detail: { value } });

/** A merchant's own login, to which a code is simply the shopper's name. */
class Login extends Loopback {
  protected readonly listener = createServer((request, response) => {
    void json(request).then((body) => {
      const { code } = body as { code: string };
      response.end(JSON.stringify({ token: sign({ sub: code, name: code, leader: true }) }));
    });
  });
}

test("with the merchant's own login, the example queues, boosts, forms a group and shares a packet", async (t) => {
  const shop = await openShop(t);
  await shop.admin.call("campaign.create", { campaign: "peaches", ...PEACHES });
  await shop.join("bob");
  const login = await new Login().start();
  t.after(() => login.stop());
  const settings = { SERVER_URL: shop.relay.url, OWN_SIGN_IN_URL: login.url };
  const start = (code: string) =>
    launch<Data>(t, { settings, storage: new Map(), api: { login: () => Promise.resolve({ code }) } });
  const [amy, lee] = [start("Amy"), start("Lee")];

  const queue = amy.open("/pages/queue/queue");
  await until(() => queue.data.ticket);
  queue.tap("join");
  await until(() => queue.data.ticket?.rank === 2 && queue.data.invite);
  const boost = lee.open(queue.share());
  await until(() => boost.data.canBoost);
  await boost.tap("boost");
  assert.equal(boost.data.outcome, "助力成功，好友现在排第 1 位");
  await until(() => amy.shown.length === 1);
  await shop.release(1);
  await until(() => queue.data.ticket?.status === "won" && amy.shown.length === 2);

  const opened = amy.open("/pages/group/group");
  await until(() => opened.data.campaign);
  await opened.tap("takeSeat");
  await lee.open(opened.share()).tap("takeSeat");
  await until(() => opened.data.state?.status === "formed");

  const sent = amy.open("/pages/packet/packet");
  await sent.tap("send", form({ yuan: "1.15", count: "1" }));
  const received = lee.open(sent.share());
  await until(() => received.data.state);
  received.tap("grab");
  await until(() => received.data.grabbedFen === 115 && sent.data.state?.status === "emptied");
  assert.deepEqual([amy.shown, lee.shown], [["L* 帮你升到第 1 位", "2 号，恭喜中奖！"], []]);
});

interface Callbacks {
  success: (result?: unknown) => void;
  fail: (cause: unknown) => void;
}

async function openWeChatShop(t: TestContext) {
  const wechat = await new StandIn().start();
  const templates = ["won", "group_formed"].flatMap((type) => wechat.template(type, type, "thing1={title}"));
  const shop = await openShop(t, templates, (url) => ({ ...wechat.settings(), RALLYCAST_PUBLIC_URL: url }));
  t.after(() => wechat.stop());
  const storages = new Map<string, Map<string, unknown>>();

  /** A person's handset keeps its storage from one launch to the next. */
  function start(person: string, { chat = "", consents = true } = {}) {
    const storage = storages.get(person) ?? new Map<string, unknown>();
    storages.set(person, storage);
    const api = {
      login: () => Promise.resolve({ code: wechat.accounts.login(person) }),
      getGroupEnterInfo: ({ success, fail }: Callbacks) =>
        chat ? success(wechat.accounts.groupEnterInfo(person, chat)) : fail({ errMsg: "getGroupEnterInfo:fail" }),
      requestSubscribeMessage({ tmplIds }: { tmplIds: string[] }) {
        if (!app.isInTap()) return Promise.reject(new Error("can only be invoked by user TAP gesture"));
        if (consents) wechat.messages.accept(person, tmplIds);
        return Promise.resolve(Object.fromEntries(tmplIds.map((id) => [id, consents ? "accept" : "reject"])));
      },
      requestPayment: (params: object) => wechat.orders.pay(params),
      requestMerchantTransfer: (params: Callbacks) =>
        void wechat.transfers.confirm(params).then(params.success, params.fail),
      compressImage: ({ src }: { src: string }) => Promise.resolve({ tempFilePath: `${src}.small` }),
      getFileSystemManager: () => ({
        readFileSync: (path: string, encoding: "base64") => path === "face.small" && PNG.toString(encoding),
      }),
    };
    const app = launch<Data>(t, { settings: { SERVER_URL: shop.relay.url }, storage, api });
    return { ...app, storage };
  }

  /** What a scan of the newest mini-program code opens. */
  function scan(): string {
    const { page = "", scene = "" } = wechat.qrCodes.made.at(-1) ?? {};
    return `${page}?scene=${encodeURIComponent(scene)}`;
  }
  return { ...shop, wechat, start, scan };
}

test("with WeChat alone, the example signs in once, follows codes and gets its messages", async (t) => {
  const { admin, wechat, start, scan, release } = await openWeChatShop(t);
  const reward = { kind: "free_order", up_to_fen: 3000 } as const;
  const queue = { quota: 5, release: { mode: "manual" }, boost: { places: 1 } } as const;
  await admin.call("campaign.create", { campaign: "autumn", title: "Autumn", reward, queue });
  const first = start("amy");
  const me = first.open("/pages/me/me");
  await Promise.all([
    me.tap("setName", form({ name: "小美" })),
    me.tap("setAvatar", { detail: { avatarUrl: "face" } }),
    me.tap("setPhone", { detail: { errMsg: "getPhoneNumber:fail user deny" } }),
    me.tap("setPhone", { detail: { code: wechat.accounts.phoneCode("amy", "13800138000") } }),
  ]);
  assert.deepEqual([me.data.name, me.data.hasPhone, first.shown], ["小美", true, []]);
  assert.deepEqual(Buffer.from(await (await fetch(String(me.data.avatar))).arrayBuffer()), PNG);
  first.client.close();

  const amy = start("amy");
  await admin.call("wechat.qr", { campaign: "autumn" });
  const joined = amy.open(scan());
  await until(() => joined.data.ticket);
  joined.tap("join");
  await until(() => joined.data.invite);
  assert.equal(wechat.calls("login").length, 1);
  assert.equal((await admin.call("queue.find", { campaign: "autumn", number: 1 })).name, "小美");
  joined.tap("showCode");
  await until(() => joined.data.inviteCode);
  const lee = start("lee", { consents: false });
  const boost = lee.open(scan());
  await until(() => boost.data.canBoost);
  await boost.tap("boost");
  assert.equal(boost.data.outcome, "助力成功，好友现在排第 1 位");
  await release(1, "autumn");
  await until(() => wechat.messages.to("amy").length);
  const fromMessage = amy.open(String(wechat.messages.to("amy")[0]?.page));
  await until(() => fromMessage.data.ticket?.status === "won");
  const rewarded = amy.open("/pages/me/me");
  await until(() => rewarded.data.rewards?.length === 1);

  await admin.call("campaign.create", { campaign: "pears", ...PEACHES });
  await admin.call("wechat.qr", { campaign: "pears" });
  const opened = amy.open(scan());
  await until(() => opened.data.campaign);
  await opened.tap("takeSeat");
  await lee.open(opened.share()).tap("takeSeat");
  await until(() => opened.data.state?.status === "formed" && wechat.messages.to("amy").length === 2);
  assert.deepEqual([wechat.calls("send").length, lee.shown, wechat.mistakes], [2, [], []]);
});

test("with WeChat alone, a packet stays in its chat and is withdrawn", async (t) => {
  const { admin, wechat, start } = await openWeChatShop(t);
  const lee = start("lee");
  const me = lee.open("/pages/me/me");
  await until(() => me.data.user);
  await admin.call("leader.add", { user: String(me.data.user) });
  const sent = lee.open("/pages/packet/packet");
  await sent.tap("send", form({ yuan: "1.15", count: "2", oneChat: true }));

  // Amy's token is still good, but WeChat now has another key for her than the server has.
  await start("amy").client.call("ping");
  wechat.accounts.login("amy");
  const amy = start("amy", { chat: "neighbours" });
  const received = amy.open(sent.share());
  await until(() => received.data.state);
  received.tap("grab");
  await until(() => received.data.grabbedFen);
  const bob = start("bob", { chat: "work" });
  bob.open(sent.share());
  await until(() => bob.shown.length);
  assert.deepEqual(bob.shown, ["仅限指定群聊的成员"]);
  const cat = start("cat", { chat: "neighbours" });
  const last = cat.open(sent.share());
  await until(() => last.data.state);
  last.tap("grab");
  await until(() => last.data.grabbedFen);

  const richer = Number(received.data.grabbedFen) > Number(last.data.grabbedFen) ? amy : cat;
  const wallet = richer.open("/pages/wallet/wallet");
  const taps = [wallet.tap("withdraw", form({ yuan: "0.2" })), wallet.tap("withdraw", form({ yuan: "0.2" }))];
  await Promise.all(taps);
  await until(() => wallet.data.withdrawals?.[0]?.status === "needs_confirmation");
  await wallet.tap("confirm", { currentTarget: { dataset: { index: 0 } } });
  await until(() => wallet.data.withdrawals?.[0]?.status === "succeeded");
  const { balanced, totals } = await admin.call("audit");
  assert.deepEqual([balanced, totals.paid_out_fen, totals.wallets_fen], [true, 20, 95]);
  assert.deepEqual([lee.shown, amy.shown, cat.shown, wechat.mistakes], [[], [], [], []]);
});

test("the example signs in again when its token has expired, and stops for an account that WeChat bars", async (t) => {
  const { wechat, start } = await openWeChatShop(t);
  const first = start("amy");
  const me = first.open("/pages/me/me");
  await until(() => me.data.user);
  first.client.close();
  first.storage.set("session", { token: sign({ sub: String(me.data.user) }, -60) });
  await start("amy").client.call("wallet.get");
  assert.equal(wechat.calls("login").length, 2);

  wechat.fail("login", { errcode: 40226 });
  const barred = start("bob");
  await until(() => barred.client.status === "signed_out");
});
