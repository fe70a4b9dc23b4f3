import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, it, type TestContext } from "node:test";
import { inspect } from "node:util";

import { binary } from "../client/scripts/binary.js";
import { BASE_ENV } from "../client/test/support/server.js";
import { StandIn } from "./stand-in/index.js";
import { certificate, keys, privatePem, publicPem } from "./stand-in/keys.js";
import type { Mode } from "./stand-in/signer.js";
import { type Settings, Shop } from "./support/shop.js";

/** The settings to change, without their prefix. */
type Change = (wechat: StandIn) => Settings;

const prefixed = (settings: Settings) =>
  Object.fromEntries(Object.entries(settings).map(([name, value]) => [`RALLYCAST_${name}`, value]));

async function check(t: TestContext, change: Change, mode?: Mode) {
  const wechat = await new StandIn(mode).start();
  t.after(() => wechat.stop());

  const own = { PUBLIC_URL: "https://shop.example/", DATA_DIR: join(wechat.folder, "data") };
  const env = { ...BASE_ENV, ...wechat.settings(), ...prefixed({ ...own, ...change(wechat) }) };
  const { status, output } = await new Promise<{ status: unknown; output: string }>((done) => {
    execFile(binary, ["check"], { env }, (error, output) => done({ status: error?.code ?? 0, output }));
  });

  assert.equal(existsSync(own.DATA_DIR), false);
  assert.deepEqual(
    wechat.log.filter(({ method, route }) => method === "POST" && route !== "token"),
    [],
  );
  for (const [name, value] of Object.entries(env)) {
    if (value && /SECRET|API_KEY/.test(name)) assert.ok(!output.includes(value), `${name} was printed`);
  }
  const lines = (verdict: string) => output.split("\n").filter((line) => line.startsWith(verdict));
  return { status, output, passed: lines("ok"), failed: lines("FAIL"), mistakes: wechat.mistakes };
}

const merchantKey =
  (pem: () => string): Change =>
  (wechat) => ({ WECHAT_MERCHANT_KEY: wechat.file("key.pem", pem()) });
const payKey =
  (pem: () => string): Change =>
  (wechat) => ({ WECHAT_PAY_KEY: wechat.file("key.pem", pem()) });
const failing =
  (...plan: Parameters<StandIn["fail"]>): Change =>
  (wechat) => (wechat.fail(...plan), {});

const RIGHT: Record<string, [Change, Mode?]> = {
  "the public key": [() => ({})],
  certificates: [() => ({}), "certificate"],
  "a key that Notepad saved": [merchantKey(() => `\ufeff${privatePem(keys.merchant).replaceAll("\n", "\r\n")}`)],
  "a key in PKCS #1": [merchantKey(() => keys.merchant.privateKey.export({ type: "pkcs1", format: "pem" }).toString())],
};

/** With what its line must say. */
const WRONG: Record<string, [Change, RegExp, Mode?]> = {
  AppID: [() => ({ WECHAT_APP_ID: "wx00000000000000ff" }), /wechat app: .*40013.*; .*AppID/],
  AppSecret: [() => ({ WECHAT_APP_SECRET: "a-wrong-secret" }), /wechat app: .*40125.*; .*AppSecret/],
  "missing AppSecret": [() => ({ WECHAT_APP_SECRET: undefined }), /wechat app: .*RALLYCAST_WECHAT_APP_SECRET/],
  "Official Account secret": [
    () => ({ WECHAT_OFFICIAL_SECRET: "a-wrong-secret" }),
    /wechat official account: .*AppSecret/,
  ],
  "IP allow list": [failing("token", { errcode: 40164 }), /wechat .*40164.*; .*IP白名单/],
  "way to WeChat": [failing("token", "lose_request"), /wechat .*; .*--wechat-api-url/],
  "way to WeChat Pay": [failing("order", "lose_request"), /cashier: .*; .*--wechat-pay-url/],
  "merchant id": [() => ({ WECHAT_MERCHANT_ID: "1900000002" }), /cashier: .*SIGN_ERROR.*; .*--wechat-merchant-id/],
  "merchant serial": [
    () => ({ WECHAT_MERCHANT_SERIAL: "5A5A" }),
    /cashier: .*SIGN_ERROR.*; .*--wechat-merchant-serial/,
  ],
  "missing serial": [() => ({ WECHAT_MERCHANT_SERIAL: undefined }), /cashier: .*--wechat-merchant-serial/],
  "merchant key": [merchantKey(() => privatePem(keys.stranger)), /cashier: .*SIGN_ERROR.*; .*--wechat-merchant-key/],
  "file as the merchant key": [
    merchantKey(() => certificate(keys.merchant).pem),
    /cashier: .*; give apiclient_key.pem/,
  ],
  "path to the merchant key": [
    (wechat) => ({ WECHAT_MERCHANT_KEY: join(wechat.folder, "gone.pem") }),
    /cashier: cannot read .*gone.pem/,
  ],
  "public key": [payKey(() => publicPem(keys.merchant)), /cashier: .*signature is wrong.*; .*--wechat-pay-key/],
  "file as the public key": [payKey(() => privatePem(keys.merchant)), /cashier: .*; give pub_key.pem/],
  "public key id": [() => ({ WECHAT_PAY_KEY_ID: "PUB_KEY_ID_1" }), /cashier: .*; .*--wechat-pay-key-id/],
  "missing public key id": [() => ({ WECHAT_PAY_KEY_ID: undefined }), /cashier: give both/],
  "mode for a merchant without certificates": [
    (wechat) => ((wechat.signer.certificates = []), {}),
    /cashier: .*no platform certificate; give --wechat-pay-key/,
    "certificate",
  ],
  "API key": [() => ({ WECHAT_PAY_API_KEY: "x".repeat(32) }), /cashier: .*RALLYCAST_WECHAT_PAY_API_KEY/, "certificate"],
  "length of API key": [() => ({ WECHAT_PAY_API_KEY: "x".repeat(31) }), /cashier: .*32 characters/],
  "public URL": [() => ({ PUBLIC_URL: "http://shop.example/" }), /cashier: .*https/],
  "template without a mini-program": [
    () => ({ WECHAT_APP_ID: undefined, WECHAT_TEMPLATE: "won T1 thing1={title}" }),
    /wechat: .*--wechat-app-id/,
  ],
  "smallest withdrawal": [() => ({ WITHDRAW_MIN_FEN: "9" }), /cashier: .*--withdraw-min-fen/],
  "largest withdrawal": [() => ({ WITHDRAW_MAX_FEN: "200000" }), /cashier: .*--withdraw-max-fen/],
  database: [
    (wechat) => ({ DATABASE_URL: `sqlite://${wechat.file("no.sqlite", "no database ".repeat(99))}` }),
    /database: .*; .*--database-url/,
  ],
  // The stand-in's port, which is no Redis.
  Redis: [(wechat) => ({ REDIS_URL: wechat.url.replace("http", "redis") }), /redis: .*Check that it is running/],
};

describe("rallycast check", { concurrency: 4 }, () => {
  for (const [name, [change, mode]] of Object.entries(RIGHT)) {
    it(`passes with ${name}`, async (t) => {
      const { status, output, passed, failed, mistakes } = await check(t, change, mode);
      assert.deepEqual([status, failed, mistakes], [0, [], []], output);
      const services = passed.map((line) => /^ok +(.*?):/.exec(line)?.[1]);
      assert.deepEqual(services, ["database", "secret", "redis", "cashier", "wechat app", "wechat official account"]);
    });
  }

  for (const [name, [change, line, mode]] of Object.entries(WRONG)) {
    it(`names a wrong ${name}`, async (t) => {
      const { status, output, failed } = await check(t, change, mode);
      assert.deepEqual([status, failed.length], [1, 1], output);
      assert.match(output, new RegExp(`^FAIL +${line.source}`, "m"));
    });
  }
});

describe("rallycast serve", { concurrency: true }, () => {
  const REFUSED: [Settings, RegExp][] = [
    [{ WITHDRAW_MIN_FEN: "9" }, /--withdraw-min-fen/],
    [{ WITHDRAW_MAX_FEN: "200000" }, /--withdraw-max-fen/],
    [{ PUBLIC_URL: undefined }, /--public-url/],
    [{ WECHAT_TEMPLATE: "lost T1 thing1={title}" }, /no message for `lost`/],
    [{ WECHAT_TEMPLATE: "won T1 stuff1={title}" }, /`stuff1` is no key/],
    [{ WECHAT_TEMPLATE: "refunded T1 thing1={title}" }, /has no \{title\}/],
  ];
  for (const [settings, message] of REFUSED) {
    it(`does not start with ${inspect(settings)}`, (t) =>
      assert.rejects(Shop.openFor(t, { settings: prefixed(settings) }), message));
  }
});
