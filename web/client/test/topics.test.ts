import assert from "node:assert/strict";
import { test } from "node:test";

import { record, recordStatus, waiting } from "./support/record.js";
import { sign } from "./support/server.js";
import { openShop } from "./support/shop.js";
import { refusal, Stage } from "./support/stage.js";
import { until } from "./support/wait.js";

test("all topics share one socket, and a topic stays until its last watcher stops", async (t) => {
  const shop = await openShop(t, ["--max-subscriptions", "2"]);
  const amy = shop.connect(sign({ sub: "amy" }));
  const early = record(amy, "board:spring");
  const ticket = record(amy, "ticket:spring");
  await until(() => amy.status === "live");
  const late = record(amy, "board:spring");
  await until(() => waiting(late) === 0);
  early.stop();
  early.stop();

  await shop.join("amy");
  await until(() => waiting(late) === 1 && ticket.states.at(-1)?.rank === 1);
  assert.equal(early.states.length, 1);

  const third = record(amy, "store:north");
  await until(() => third.errors.length);
  assert.deepEqual(third.errors, ["limit_reached"]);
  late.stop();
  const inItsPlace = record(amy, "store:south");
  await until(() => inItsPlace.states.length);
  assert.equal(shop.relay.handshakes, 1);
});

test("`me` resumes after a disconnect, and replays for a later watcher alone", async (t) => {
  const shop = await openShop(t);
  const win = async (campaign: string) => {
    await shop.openQueue(campaign);
    await shop.join("amy", campaign);
    await shop.release(1, campaign);
  };
  const wins = (me: ReturnType<typeof record<"me">>) => me.events.map((event) => "campaign" in event && event.campaign);
  await win("before");
  const amy = shop.connect(sign({ sub: "amy" }));
  const me = record(amy, "me");
  await until(() => amy.status === "live");

  for (const [index, campaign] of ["first", "second"].entries()) {
    shop.relay.mode = "down";
    shop.relay.dropAll();
    await win(campaign);
    shop.relay.mode = "passing";
    await until(() => me.events.length > index);
  }
  const replayed = record(amy, "me", 0);
  await win("third");
  await until(() => wins(me).includes("third") && wins(replayed).includes("third"));
  assert.deepEqual(wins(me), ["first", "second", "third"]);
  assert.deepEqual(wins(replayed), ["before", "first", "second", "third"]);
});

test("with sockets blocked, polling carries calls, states and refusals, and misses no win", async (t) => {
  const shop = await openShop(t);
  shop.relay.mode = "blocking_sockets";
  const amy = shop.connect(sign({ sub: "amy" }));
  const statuses = recordStatus(amy);
  const [ticket, unborn, me] = [record(amy, "ticket:spring"), record(amy, "board:autumn"), record(amy, "me")];
  await amy.call("queue.join", { campaign: "spring" });
  await until(() => ticket.states.at(-1)?.status === "waiting");
  await shop.release(1);
  await shop.openQueue("autumn");
  await until(() => ticket.states.at(-1)?.status === "won" && unborn.states.length);
  assert.deepEqual(
    ticket.states.map(({ status }) => status),
    ["none", "waiting", "won"],
  );
  assert.deepEqual(unborn.errors, ["not_found"]);

  shop.relay.mode = "passing";
  await until(() => amy.status === "live" && me.events.length);
  assert.deepEqual(
    me.events.map(({ type }) => type),
    ["won"],
  );
  assert.deepEqual(statuses, ["connecting", "polling", "live"]);
});

test("a push that precedes the answer to a replay does not make it skip events", async (t) => {
  const stage = new Stage(t);
  const client = stage.connect();
  const early = record(client, "me");
  await stage.clock.pass();
  const late = record(client, "me", 0);
  stage.say({ topic: "me", seq: 9, event: {} });
  await stage.clock.pass();
  for (const seq of [4, 9, 9]) stage.say({ topic: "me", seq, event: {} });
  assert.deepEqual([early.seqs, late.seqs], [[9], [4, 9]]);
});

test("a poll of `me` delivers the events that it brings, and moves on from the last", async (t) => {
  const stage = new Stage(t);
  stage.handshake = "refuse";
  stage.answers.get = ({ after }) => ({ ok: { seq: after, events: after === 3 ? [{ seq: 8, event: {} }] : [] } });
  const me = record(stage.connect(), "me", 3);
  await stage.clock.pass(10_000);
  assert.deepEqual([me.seqs, stage.sent("get").at(-1)?.request.after], [[8], 8]);
});

test("`me` follows a server whose database is new", async (t) => {
  const stage = new Stage(t);
  stage.answers.sub = () => ({ ok: { seq: 2 } });
  const me = record(stage.connect(), "me", 500);
  await stage.clock.pass();
  stage.say({ topic: "me", seq: 3, event: {} });
  assert.deepEqual(me.seqs, [3]);
});

test("events outside `me` may share a seq", async (t) => {
  const stage = new Stage(t);
  const ticket = record(stage.connect(), "ticket:spring");
  await stage.clock.pass();
  for (const by of ["A*", "B*"]) stage.say({ topic: "ticket:spring", seq: 7, event: { by } });
  assert.deepEqual(
    ticket.events.map(({ by }) => by),
    ["A*", "B*"],
  );
});

test("the client is not live until each topic has caught up", async (t) => {
  const stage = new Stage(t);
  stage.answers.sub = () => refusal("unavailable", 1);
  const client = stage.connect();
  const statuses = recordStatus(client);
  const board = record(client, "board:spring");
  await stage.clock.pass(60_000);
  assert.deepEqual(statuses, ["connecting", "reconnecting"]);

  stage.answers.sub = () => ({ ok: { seq: 1, state: { waiting: 5 } } });
  await stage.clock.pass(31_000);
  assert.deepEqual([client.status, waiting(board), board.errors, stage.sockets.length], ["live", 5, [], 1]);
});

test("a watcher that throws is reported, and the others are still told", async (t) => {
  const stage = new Stage(t);
  const client = stage.connect();
  client.watch("board:spring", { state: () => assert.fail("a bug in the page") });
  const board = record(client, "board:spring");
  await stage.clock.pass();
  stage.say({ topic: "board:spring", seq: 1, state: { waiting: 5 } });
  assert.equal(waiting(board), 5);
  await assert.rejects(stage.clock.pass(), /a bug in the page/);
});
