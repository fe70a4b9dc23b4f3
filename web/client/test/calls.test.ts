import assert from "node:assert/strict";
import { test } from "node:test";

import { WebSocket } from "ws";

import { node, RallycastError } from "../src/index.js";
import { record, waiting } from "./support/record.js";
import { sign } from "./support/server.js";
import { openShop } from "./support/shop.js";
import { refusal, Stage } from "./support/stage.js";
import { until } from "./support/wait.js";

test("a refusal is an error with the server's code", async (t) => {
  const amy = (await openShop(t)).connect(sign({ sub: "amy" }));
  assert.equal((await amy.call("queue.join", { campaign: "spring" })).rank, 1);
  const refused = amy.call("queue.join", { campaign: "autumn" });
  await assert.rejects(refused, RallycastError);
  await assert.rejects(refused, { code: "not_found", mayHaveRun: false });
  await assert.rejects(amy.callWithoutToken("ping"), { code: "unauthenticated" });
});

test("a call whose reply is lost is repeated with its key, and takes effect once", async (t) => {
  const shop = await openShop(t);
  for (const user of ["amy", "bob", "lee"]) await shop.join(user);
  const board = record(shop.admin, "board:spring");
  const staff = shop.connect(sign({ sub: "staff", role: "staff", stores: ["north"] }));
  await until(() => staff.status === "live");

  shop.relay.lose("replies");
  const release = staff.call("queue.release", { campaign: "spring", count: 1 });
  await until(() => waiting(board) === 2);
  shop.relay.dropAll();
  assert.deepEqual(await release, { released: 1 });
  assert.equal((await shop.admin.call("queue.list", { campaign: "spring" })).items.length, 2);
});

test("a repeated boost is refused with a sign that the first may have run", async (t) => {
  const shop = await openShop(t);
  const { invite } = await shop.join("amy");
  const ticket = record(shop.connect(sign({ sub: "amy" }), { url: shop.server.url }), "ticket:spring");
  const lee = shop.connect(sign({ sub: "lee" }));
  await until(() => lee.status === "live");

  shop.relay.lose("replies");
  const boost = lee.call("queue.boost", { invite: invite ?? "" });
  await until(() => ticket.states.at(-1)?.boosts === 1);
  shop.relay.dropAll();
  await assert.rejects(boost, { code: "already_boosted", mayHaveRun: true });
});

test("a request too large for a frame goes over HTTP, and keeps the socket", async (t) => {
  const shop = await openShop(t);
  const admin = shop.connect(sign({ sub: "root", role: "admin" }));
  const text = Array.from({ length: 20_000 }, (_, index) => `user-${index}`).join("\n");
  assert.equal((await admin.call("batch.preview", { text })).count, 20_000);
  assert.equal(shop.relay.handshakes, 1);
});

for (const [kind, campaign] of Object.entries({ "too large": "x".repeat(5000), "not Unicode": "\ud83d" })) {
  test(`a request that is ${kind} fails alone`, async (t) => {
    const shop = await openShop(t, ["--max-frame-bytes", "4096"]);
    const amy = shop.connect(sign({ sub: "amy" }));
    await until(() => amy.status === "live");
    const bad = amy.call("queue.join", { campaign });
    const good = amy.call("queue.join", { campaign: "spring" });
    await assert.rejects(bad, { code: "bad_request" });
    assert.equal((await good).number, 1);
    await until(() => amy.status === "live");
  });
}

test("Node without a WebSocket class still makes calls", async (t) => {
  const shop = await openShop(t);
  const platform = { ...node(WebSocket), openSocket: () => assert.fail("WebSocket is not defined") };
  const amy = shop.connect(sign({ sub: "amy" }), { platform });
  assert.equal((await amy.call("queue.join", { campaign: "spring" })).rank, 1);
  assert.equal(amy.status, "polling");
});

test("each repeat is the same request, after the wait that was asked for", async (t) => {
  const stage = new Stage(t);
  const script = [refusal("unavailable", 1), refusal("rate_limited", 5), { ok: { status: "pending" } }];
  stage.answers["wallet.withdraw"] = () => script.shift();
  const fields = { amount_fen: 100 };
  const withdrawal = stage.connect().call("wallet.withdraw", fields);
  fields.amount_fen = 999;
  await stage.clock.pass(20_000);
  assert.deepEqual(await withdrawal, { status: "pending" });

  const [first, second, third] = stage.sent("wallet.withdraw");
  assert.ok(first && second && third);
  assert.ok(second.atMs - first.atMs >= 1000 && third.atMs - second.atMs >= 5000);
  assert.equal(typeof first.request.key, "string");
  for (const { request } of [first, second, third]) {
    assert.deepEqual([request.key, request.amount_fen], [first.request.key, 100]);
  }
});

test("each call gets a key of its own, unless it brings one or takes none", async (t) => {
  const stage = new Stage(t);
  const client = stage.connect();
  for (const key of [undefined, undefined, "mine"]) await client.call("wallet.withdraw", { amount_fen: 100, key });
  await client.call("wallet.get");
  const [first, second, third] = stage.sent("wallet.withdraw").map(({ request }) => request.key);
  assert.notEqual(first, second);
  assert.equal(third, "mine");
  assert.deepEqual(
    stage.sent("wallet.get").map(({ request }) => request.key),
    [undefined],
  );
});

test("a timeout says whether the call may have run, and with which key", async (t) => {
  const stage = new Stage(t);
  stage.answers["wallet.withdraw"] = () => undefined;
  const client = stage.connect();
  const sent = client.call("wallet.withdraw", { amount_fen: 100 }).catch((error: unknown) => error);
  await stage.clock.pass(30_000);
  const key = stage.sent("wallet.withdraw")[0]?.request.key;
  assert.deepEqual(
    { ...((await sent) as object) },
    {
      name: "RallycastError",
      code: "timeout",
      mayHaveRun: true,
      key,
      retryAfterS: undefined,
    },
  );

  stage.handshake = "refuse";
  stage.httpFault = new Error("no network");
  stage.dropAll();
  const unsent = client.call("wallet.withdraw", { amount_fen: 100 }, { timeoutMs: 1000 });
  await Promise.all([assert.rejects(unsent, { code: "timeout", mayHaveRun: false }), stage.clock.pass(1000)]);

  stage.handshake = "accept";
  await stage.clock.pass(60_000);
  assert.deepEqual([client.status, stage.sent("wallet.withdraw").length], ["live", 1]);
});

test("after a reconnect, calls go out in the order in which they were made", async (t) => {
  const stage = new Stage(t);
  stage.answers["queue.join"] = () => undefined;
  const client = stage.connect();
  const join = client.call("queue.join", { campaign: "spring" });
  await stage.clock.pass();
  stage.dropAll();
  const leave = client.call("queue.leave", { campaign: "spring" });
  stage.answers = {};
  stage.requests.length = 0;
  await Promise.all([join, leave, stage.clock.pass(2000)]);
  assert.deepEqual(
    stage.requests.map(({ request }) => request.op),
    ["auth", "queue.join", "queue.leave"],
  );
});
