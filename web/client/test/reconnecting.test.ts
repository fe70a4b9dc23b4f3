import assert from "node:assert/strict";
import { test } from "node:test";

import { record, recordStatus } from "./support/record.js";
import { refusal, Stage } from "./support/stage.js";

const MINUTE_MS = 60_000;

test("a crowd that is dropped at once returns spread out, and does not turn to HTTP", async (t) => {
  const stage = new Stage(t);
  const crowd = Array.from({ length: 400 }, () => stage.connect());
  await stage.clock.pass();
  stage.dropAll();
  await stage.clock.pass(2000);

  const returns = stage.sockets.slice(crowd.length);
  for (let fromMs = 0; fromMs < 2000; fromMs += 250) {
    const count = returns.filter(({ atMs }) => atMs >= fromMs && atMs < fromMs + 250).length;
    assert.ok(count > 25 && count < 75, `${count} returned in the 250 ms from ${fromMs}`);
  }
  assert.ok(crowd.every((client) => client.status === "live"));
  assert.ok(stage.requests.every(({ overHttp }) => !overHttp));
});

test("accept-then-close does not reset the backoff, and a steady link does", async (t) => {
  const stage = new Stage(t);
  const client = stage.connect();
  const stopDropping = client.onStatus((status) => {
    if (status === "live") queueMicrotask(() => stage.dropAll());
  });
  await stage.clock.pass(10 * MINUTE_MS);
  // At the full backoff there are 4 attempts a minute, and without it 60.
  assert.ok(stage.sockets.length > 30 && stage.sockets.length < 60, `${stage.sockets.length} attempts`);

  stopDropping();
  for (let drop = 0; drop < 10; drop++) {
    await stage.clock.pass(MINUTE_MS);
    stage.dropAll();
    await stage.clock.pass(2000);
    assert.equal(client.status, "live");
  }
});

test("a sign-in that is told to wait does so", async (t) => {
  const stage = new Stage(t);
  stage.answers.auth = () => refusal("rate_limited", 5);
  stage.connect();
  await stage.clock.pass(4999);
  assert.equal(stage.sockets.length, 1);
  await stage.clock.pass(2001);
  assert.equal(stage.sockets.length, 2);
});

test("pings go out while pushes come in, and silence after one ends the link", async (t) => {
  const stage = new Stage(t);
  stage.answers.ping = () => undefined;
  const client = stage.connect();
  for (let second = 0; second < 61; second++) {
    await stage.clock.pass(1000);
    stage.say({ topic: "board:spring", seq: second, state: {} });
  }
  assert.equal(stage.sent("ping").length, 4);
  assert.equal(stage.sockets.length, 1);

  await stage.clock.pass(14_000 + 8000);
  assert.equal(client.status, "reconnecting");
  assert.ok(stage.sockets[0]?.isClosed);
});

test("a handshake that hangs gives way to polling, until a socket can be had", async (t) => {
  const stage = new Stage(t);
  stage.handshake = "hang";
  const statuses = recordStatus(stage.connect());
  await stage.clock.pass(2 * MINUTE_MS);
  stage.handshake = "accept";
  await stage.clock.pass(MINUTE_MS);
  assert.deepEqual(statuses, ["connecting", "polling", "live"]);
  assert.equal(stage.sockets.filter(({ isClosed }) => !isClosed).length, 1);

  stage.requests.length = 0;
  await stage.clock.pass(MINUTE_MS);
  assert.ok(stage.requests.every(({ overHttp }) => !overHttp));
});

for (const fault of [new Error("no network"), "<h1>502</h1>", "null", '{"error":"a gateway of its own"}']) {
  test(`polls that meet ${String(fault)} slow down, and the data counts as stale`, async (t) => {
    const stage = new Stage(t);
    stage.handshake = "refuse";
    stage.httpFault = fault;
    const client = stage.connect();
    const board = record(client, "board:spring");
    await stage.clock.pass(10 * MINUTE_MS);
    assert.equal(client.status, "reconnecting");
    assert.ok(stage.sent("get").length < 50, `${stage.sent("get").length} polls`);
    assert.deepEqual(board.errors, []);

    stage.httpFault = undefined;
    client.wake();
    await stage.clock.pass();
    assert.equal(client.status, "polling");
  });
}

test("waking keeps a socket that answers, and replaces one that is presumed lost", async (t) => {
  const stage = new Stage(t);
  const client = stage.connect();
  await stage.clock.pass();
  client.wake();
  await stage.clock.pass(10_000);
  assert.deepEqual([stage.sent("ping").length, stage.sockets.length], [1, 1]);

  client.wake(true);
  await stage.clock.pass();
  assert.deepEqual(
    stage.sockets.map(({ isClosed }) => isClosed),
    [true, false],
  );
  assert.equal(client.status, "live");
});

test("a close that says not to reconnect is final", async (t) => {
  const stage = new Stage(t);
  const client = stage.connect();
  await stage.clock.pass();
  stage.say({ ...refusal("bad_request"), close: { reason: "protocol_error", reconnect: false } });
  await stage.clock.pass(MINUTE_MS);
  assert.deepEqual([client.status, stage.sockets.length], ["closed", 1]);
});

for (const handshake of ["accept", "refuse", "hang"] as const) {
  test(`closing leaves no timer or socket when handshakes ${handshake}`, async (t) => {
    const stage = new Stage(t);
    stage.handshake = handshake;
    stage.answers.sub = stage.answers["wallet.get"] = () => refusal("unavailable", 1);
    const client = stage.connect({ token: () => "a.eyJleHAiOjE5MDAwMDAwMDB9.c" });
    record(client, "me");
    const call = client.call("wallet.get");
    await stage.clock.pass(5000);
    client.close();
    await assert.rejects(call, { code: "closed" });
    await assert.rejects(client.call("ping"), { code: "closed" });

    client.wake(true);
    await stage.clock.pass();
    assert.equal(stage.clock.pendingTimers, 0);
    assert.ok(stage.sockets.every(({ isClosed }) => isClosed));
  });
}

test("a client that is closed at once opens nothing", async (t) => {
  const stage = new Stage(t);
  stage.connect().close();
  await stage.clock.pass();
  assert.deepEqual([stage.sockets.length, stage.clock.pendingTimers], [0, 0]);
});

test("an address that is not HTTP is refused", (t) => {
  assert.throws(() => new Stage(t).connect({ url: "wss://shop.test/v1/ws" }), /https:\/\//);
});
