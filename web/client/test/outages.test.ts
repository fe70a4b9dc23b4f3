import assert from "node:assert/strict";
import { test } from "node:test";

import { record, waiting } from "./support/record.js";
import { sign } from "./support/server.js";
import { openShop } from "./support/shop.js";
import { until } from "./support/wait.js";

test("a board shows that it is stale through a restart and a silent link loss, and catches up", async (t) => {
  const shop = await openShop(t);
  const { token } = await shop.admin.call("board.pair", { stores: ["north"], name: "By the till" });
  const screen = shop.connect(token, { heartbeatMs: 200, silenceMs: 1000 });
  const board = record(screen, "board:spring");
  const waitingWhenFresh: unknown[] = [];
  screen.onStatus((status) => (status === "live" || status === "polling") && waitingWhenFresh.push(waiting(board)));
  await until(() => screen.status === "live");

  async function missAJoin(user: string, expected: number) {
    await shop.join(user);
    assert.deepEqual([screen.status, waiting(board)], ["reconnecting", expected - 1]);
    waitingWhenFresh.length = 0;
    shop.relay.mode = "passing";
    await until(() => screen.status === "live");
    assert.deepEqual(new Set(waitingWhenFresh), new Set([expected]));
  }

  shop.relay.mode = "down";
  await shop.server.stop();
  await until(() => screen.status === "reconnecting");
  await shop.server.start();
  await missAJoin("amy", 1);

  shop.relay.mode = "silent";
  shop.relay.lose("all");
  await until(() => screen.status === "reconnecting");
  await missAJoin("bob", 2);
});

test("after a proxy restart all converge, and those whom the node refuses do so by polling", async (t) => {
  const [crowdSize, room] = [60, 40];
  const shop = await openShop(t, ["--max-sockets", String(room + 1)]);
  const crowd = Array.from({ length: crowdSize }, (_, index) => {
    const client = shop.connect(sign({ sub: `shopper-${index}` }), { backoffMs: 500, maxBackoffMs: 2000, pollMs: 500 });
    return { client, board: record(client, "board:spring") };
  });
  const count = (status: string) => crowd.filter(({ client }) => client.status === status).length;
  await until(() => count("live") + count("polling") === crowdSize);

  shop.relay.mode = "down";
  shop.relay.dropAll();
  await until(() => count("reconnecting") === crowdSize);
  await shop.join("amy");
  shop.relay.mode = "passing";
  await until(() => count("live") >= room && count("live") + count("polling") === crowdSize);
  assert.ok(count("polling") > 0);

  await shop.join("bob");
  await until(() => crowd.every(({ board }) => waiting(board) === 2));
});
