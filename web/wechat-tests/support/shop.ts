import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { TestContext } from "node:test";

import pLimit from "p-limit";
import { type Op, RallycastError, type RequestOf, type ResultOf } from "rallycast-client";

import type { Refusal } from "../../client/src/frames.js";
import { Relay } from "../../client/test/support/relay.js";
import { Server, sign } from "../../client/test/support/server.js";
import { StandIn } from "../stand-in/index.js";
import type { Mode } from "../stand-in/signer.js";

export type Caller = <O extends Op>(op: O, fields: RequestOf<O>) => Promise<ResultOf<O>>;
export type Session = ResultOf<"wechat.sign_in">;
export type Settings = Record<string, string | undefined>;

export interface Shopper extends Session {
  /** Their name at the stand-in. */
  person: string;
  call: Caller;
}

interface Options {
  mode?: Mode;
  flags?: string[];
  settings?: Settings;
  /** The `key=text;key=text` of each type of message. Its template id is `<type>-id`. */
  templates?: Record<string, string>;
}

export const unique = () => randomUUID().slice(0, 13);

export function claimsOf(token: string) {
  return JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) as { sub: string } & Settings;
}

/** A real server whose WeChat is a stand-in. Calls go once over HTTP, so that no client's retry hides a failure. */
export class Shop {
  log = "";
  /** Every reply so far. */
  replies = "";
  /** Calls wait here, since on a busy machine a long queue inside the server would outlast its ten seconds. */
  private readonly inTurn = pLimit(4);
  readonly admin = this.as(sign({ sub: "admin", role: "admin" }));
  readonly guest = this.as();

  private constructor(
    readonly wechat: StandIn,
    readonly server: Server,
    /** The public address, which must be known before the server has a port. */
    private readonly front: Relay,
  ) {
    server.onLog = (text) => (this.log += text.toString());
  }

  static async open({ mode, flags = [], settings, templates = {} }: Options = {}): Promise<Shop> {
    const target = { port: 0 };
    const [wechat, front] = await Promise.all([new StandIn(mode).start(), new Relay(target).start()]);
    const mapped = Object.entries(templates).flatMap(([type, fields]) => wechat.template(type, `${type}-id`, fields));
    const server = new Server(["--user-requests-per-s", "1000", ...mapped, ...flags], "serve", {
      ...wechat.settings(),
      RALLYCAST_PUBLIC_URL: `${front.url}/`,
      RALLYCAST_LOG_LEVEL: "warn",
      ...settings,
    });
    Object.defineProperty(target, "port", { get: () => server.port });
    const shop = new Shop(wechat, server, front);
    await server.start().catch(async () => {
      await shop.close();
      throw new Error(`the server did not start: ${shop.log}`);
    });
    return shop;
  }

  /** For a test that cannot share one. */
  static async openFor(t: TestContext, options?: Options): Promise<Shop> {
    const shop = await Shop.open(options);
    t.after(() => shop.close());
    return shop;
  }

  get url(): string {
    return this.front.url;
  }

  /** Fails if WeChat would have refused any request as malformed. */
  async close(): Promise<void> {
    await this.server.remove();
    this.front.stop();
    this.wechat.stop();
    assert.deepEqual(this.wechat.mistakes, []);
  }

  async restart(): Promise<void> {
    await this.server.stop();
    await this.server.start();
  }

  as(token?: string): Caller {
    return async <O extends Op>(op: O, fields: RequestOf<O>) => {
      const headers = token ? { authorization: `Bearer ${token}` } : undefined;
      const request = { method: "POST", headers, body: JSON.stringify(fields) };
      const text = await this.inTurn(async () => (await fetch(`${this.server.url}/v1/${op}`, request)).text());
      this.replies += text;
      const { ok, error } = JSON.parse(text) as { ok: ResultOf<O>; error?: Refusal };
      if (error) throw new RallycastError(error);
      return ok;
    };
  }

  shopper(person: string, session: Session): Shopper {
    return { ...session, person, call: this.as(session.token) };
  }

  async signIn(person = unique(), device?: string): Promise<Shopper> {
    return this.shopper(
      person,
      await this.guest("wechat.sign_in", { code: this.wechat.accounts.login(person), device }),
    );
  }

  async openQueue(title = "Free tea"): Promise<string> {
    const campaign = unique();
    const queue = { quota: 100, release: { mode: "manual" as const }, boost: { places: 1 } };
    await this.admin("campaign.create", { campaign, title, queue });
    return campaign;
  }

  async events(type: string): Promise<Record<string, unknown>[]> {
    const events: Record<string, unknown>[] = [];
    for (let after: number | null = 0; after !== null;) {
      const page: ResultOf<"events.list"> = await this.admin("events.list", { after, limit: 200 });
      events.push(...page.items.map(({ user, event }) => ({ user, ...(event as object) })));
      after = page.next;
    }
    return events.filter((event) => event.type === type);
  }
}
