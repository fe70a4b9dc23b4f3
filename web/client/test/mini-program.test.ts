import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import type { Options } from "../src/index.js";
import { Phone } from "./support/phone.js";
import { record, recordStatus, waiting } from "./support/record.js";
import { sign } from "./support/server.js";
import { BRISK, openShop } from "./support/shop.js";
import { until } from "./support/wait.js";

/** Longer than any test, so that only a show or a network change can bring the socket back. */
const NO_RETRIES = { heartbeatMs: 1e9, backoffMs: 2e9, maxBackoffMs: 2e9 };

function launch(t: TestContext, host: "wx" | "uni", url: string, options: Partial<Options> = {}) {
  const phone = new Phone(host);
  const platform = phone.library.miniProgram(phone.api);
  const client = new phone.library.Client({ url, token: () => sign({ sub: "小明" }), platform, ...BRISK, ...options });
  t.after(() => client.close());
  return { phone, client };
}

test("the context lacks what a mini-program lacks", () => {
  const phone = new Phone("wx");
  for (const name of "window WebSocket fetch URL TextEncoder atob crypto Proxy queueMicrotask".split(" ")) {
    assert.equal(phone.run(`typeof ${name}`), "undefined");
  }
  assert.throws(() => phone.run("new Function('')"));
});

for (const host of ["wx", "uni"] as const) {
  test(`${host}: a page that is hidden and shown 50 times ends with one socket`, async (t) => {
    const shop = await openShop(t);
    const { phone, client } = launch(t, host, shop.relay.url);
    const board = record(client, "board:spring");
    for (let show = 0; show < 50; show++) {
      phone.emit("show");
      // Some shows find the socket live, and the rest find it at each stage of opening.
      if (show % 5 === 0) await until(() => client.status === "live" && phone.sockets.size === 1);
      else if (show % 5 > 2) await sleep(1);
    }
    await shop.join("bob");
    await until(() => waiting(board) === 1 && client.status === "live");
    await until(() => phone.sockets.size === 1 && shop.relay.webSockets === 1);
    assert.ok(shop.relay.handshakes > 10);
    assert.equal(phone.socketsRefused, 0);

    client.close();
    await until(() => phone.sockets.size === 0);
    assert.deepEqual([phone.listeners.show.size, phone.listeners.network.size], [0, 0]);
  });

  test(`${host}: with sockets blocked, it sends and grabs a packet by polling`, async (t) => {
    const shop = await openShop(t);
    shop.relay.mode = "blocking_sockets";
    const { client } = launch(t, host, shop.relay.url, { token: sign({ sub: "小明", leader: true }) });
    const { packet, payment } = await client.call("packet.create", { total_fen: 100, count: 2, split: "equal" });
    const shown = record(client, `packet:${packet}`);
    await client.call("sandbox.pay", { payment: payment.id });
    assert.equal((await client.call("packet.grab", { packet })).amount_fen, 50);
    await until(() => shown.states.at(-1)?.grabbed === 1);
    await assert.rejects(client.call("packet.grab", { packet: "nothing" }), { code: "not_found" });
    assert.equal(client.status, "polling");
  });
}

for (const event of ["show", "network"] as const) {
  test(`a phone whose socket died in its sleep sees its boost and its win once, on ${event}`, async (t) => {
    const shop = await openShop(t);
    const { phone, client } = launch(t, "wx", shop.relay.url, NO_RETRIES);
    const [ticket, me] = [record(client, "ticket:spring"), record(client, "me")];
    await shop.join("bob");
    const { invite } = await client.call("queue.join", { campaign: "spring" });
    await until(() => client.status === "live");

    shop.relay.lose("all");
    await shop.admin.call("queue.boost", { invite: invite ?? "", as: "lee" });
    await shop.release(1);
    phone.emit(event);
    await until(() => ticket.states.at(-1)?.status === "won" && me.events.length);
    assert.equal(ticket.states.at(-1)?.boosts, 1);

    await shop.openQueue("autumn");
    await shop.join("小明", "autumn");
    phone.emit(event);
    await shop.release(1, "autumn");
    await until(() => me.events.length > 1);
    assert.deepEqual(
      me.events.map((won) => won.type === "won" && won.campaign),
      ["spring", "autumn"],
    );
  });
}

test("50 shows during a slow handshake open no more sockets", async (t) => {
  const shop = await openShop(t);
  shop.relay.mode = "silent";
  const { phone, client } = launch(t, "wx", shop.relay.url);
  for (let show = 0; show < 50; show++) {
    await sleep(1);
    phone.emit("show");
  }
  assert.deepEqual([client.status, phone.sockets.size, phone.socketsRefused], ["connecting", 1, 0]);
});

test("a socket that was given up while opening is closed once it opens", async (t) => {
  const shop = await openShop(t);
  const { phone, client } = launch(t, "wx", shop.relay.url);
  while (!phone.sockets.size) await Promise.resolve();
  client.close();
  await until(() => shop.relay.handshakes === 1 && phone.sockets.size === 0);
});

test("when the app's other sockets fill all five slots, it polls until one is free", async (t) => {
  const shop = await openShop(t, ["--auth-timeout-s", "3600"]);
  const { phone, client } = launch(t, "wx", shop.relay.url);
  const statuses = recordStatus(client);
  const url = `${shop.relay.url.replace("http", "ws")}/v1/ws`;
  for (let slot = 0; slot < 5; slot++) phone.api.connectSocket({ url, timeout: 0, multiple: true, fail: () => 0 });
  await until(() => client.status === "polling");
  [...phone.sockets][0]?.terminate();
  await until(() => client.status === "live");
  assert.deepEqual(statuses, ["connecting", "polling", "live"]);
});
