// Runs the scripts of the example mini-program against the real server. Its templates are not rendered.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test, type TestContext } from "node:test";
import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";

import type { Client, StateOf } from "../src/index.js";
import { Phone } from "./support/phone.js";
import { sign } from "./support/server.js";
import { openShop } from "./support/shop.js";
import { until } from "./support/wait.js";

const folder = fileURLToPath(new URL("../../miniprogram/", import.meta.url));
const { pages } = JSON.parse(readFileSync(`${folder}app.json`, "utf8")) as { pages: string[] };

interface PageDefinition {
  data: object;
  onLoad(query: object): unknown;
  onShareAppMessage(): { path: string };
}

function launch(t: TestContext, url: string, user: string) {
  const definitions: PageDefinition[] = [];
  const shown: unknown[] = [];
  const storage = new Map<string, unknown>([["token", sign({ sub: user, name: user, leader: true })]]);
  const globals = {
    App: (app: { onLaunch(): void }) => app.onLaunch(),
    Page: (definition: PageDefinition) => definitions.push(definition),
  };
  const phone = new Phone("wx", globals, {
    getStorageSync: (name: string) => storage.get(name) ?? "",
    setStorageSync: (name: string, value: unknown) => storage.set(name, value),
    showToast: ({ title }: { title: string }) => shown.push(title),
    showModal: ({ content }: { content: string }) => shown.push(content),
  });
  const imports = ["app", ...pages].map((path) => `import "./${path}";`).join("");
  const stdin = { contents: `${imports} export * from "./lib/client";`, resolveDir: folder };
  // Its `paths` lead to the source of the client, which need not have been built.
  const tsconfig = `${folder}../tsconfig.base.json`;
  const [script] = buildSync({ stdin, tsconfig, bundle: true, globalName: "app", write: false }).outputFiles;
  const parts = script?.text.split("https://shop.example") ?? [];
  assert.equal(parts.length, 2, "the example must be pointed at the test's server");
  const client = phone.run(`${parts.join(url)}; app.client`) as Client;
  t.after(() => client.close());

  function open(address: string) {
    const [path = "", query] = address.slice(1).split("?");
    const definition = definitions[pages.indexOf(path)];
    assert.ok(definition, path);
    const page = {
      ...definition,
      data: { ...definition.data },
      setData: (data: object) => Object.assign(page.data, data),
    };
    page.onLoad(Object.fromEntries(new URLSearchParams(query)));
    return {
      data: page.data as Data,
      share: () => page.onShareAppMessage().path,
      tap(handler: string, event?: object) {
        assert.match(readFileSync(`${folder}${path}.wxml`, "utf8"), new RegExp(`bind\\w+="${handler}"`));
        return (Reflect.get(page, handler) as (event?: object) => unknown).call(page, event);
      },
    };
  }
  return { open, shown };
}

interface Data {
  ticket?: StateOf<"ticket"> | null;
  state?: { status: string } | null;
  invite?: string;
  canBoost?: boolean;
  outcome?: string;
  grabbedFen?: number;
}

test("the example queues, boosts, forms a group and shares a packet", async (t) => {
  const shop = await openShop(t);
  const group = { size: 2, stock: 10, price_fen: 990, expires_in_s: 600 };
  await shop.admin.call("campaign.create", { campaign: "peaches", title: "Peaches", group });
  await shop.join("bob");
  const [amy, lee] = [launch(t, shop.relay.url, "Amy"), launch(t, shop.relay.url, "Lee")];

  const queue = amy.open("/pages/queue/queue");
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
  await opened.tap("takeSeat");
  await lee.open(opened.share()).tap("takeSeat");
  await until(() => opened.data.state?.status === "formed");

  const sent = amy.open("/pages/packet/packet");
  await sent.tap("send", { detail: { value: { yuan: "1.15", count: "1" } } });
  const received = lee.open(sent.share());
  received.tap("grab");
  await until(() => received.data.grabbedFen === 115 && sent.data.state?.status === "emptied");
  assert.deepEqual([amy.shown, lee.shown], [["L* 帮你升到第 1 位", "2 号，恭喜中奖！"], []]);
});
