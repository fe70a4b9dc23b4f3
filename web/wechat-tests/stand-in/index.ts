import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

import { Loopback } from "../../client/test/support/loopback.js";
import { Accounts, MINI_PROGRAM, OFFICIAL_ACCOUNT } from "./accounts.js";
import { Bills } from "./bills.js";
import { keys, privatePem, publicPem } from "./keys.js";
import { Messages } from "./messages.js";
import { OAuth } from "./oauth.js";
import { Orders } from "./orders.js";
import { QrCodes } from "./qr-codes.js";
import { Refunds } from "./refunds.js";
import { apiError, type Call, json, payError, Refusal, type Reply, type Route } from "./route.js";
import { API_KEY, MERCHANT_ID, type Mode, Signer, type Spoiling } from "./signer.js";
import { Transfers } from "./transfers.js";

export type RouteName = keyof StandIn["routes"];

export type Fault =
  /** The request has no effect. */
  | "lose_request"
  | { errcode: number }
  | { status: number; code: string }
  /** The request takes effect, but its caller cannot know. */
  | "lose_reply"
  | "never_reply"
  | { spoil: Spoiling }
  /** The request takes effect, and the reply waits. */
  | { until: Promise<unknown> };

interface Plan {
  route: RouteName;
  fault: Fault;
  about: string;
  /** How many more calls it will meet. */
  times: number;
}

/**
 * Plays api.weixin.qq.com, the OAuth page and WeChat Pay v3 on one loopback port. It is written from WeChat's
 * documents, and takes the stricter reading where they are unclear.
 */
export class StandIn extends Loopback {
  readonly accounts = new Accounts();
  readonly oauth = new OAuth(this.accounts);
  readonly messages = new Messages(this.accounts);
  readonly qrCodes = new QrCodes(this.accounts);
  readonly signer;
  readonly orders;
  readonly refunds;
  readonly transfers;
  readonly bills;
  readonly routes;
  /** Requests that a correct server never makes. A test ends by checking that there are none. */
  readonly mistakes: string[] = [];
  readonly log: (Call & { route: RouteName; atMs: number })[] = [];
  private readonly plans: Plan[] = [];
  readonly folder = mkdtempSync(join(tmpdir(), "rallycast-wechat-"));
  protected readonly listener = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    this.serve(request, response).catch(() => response.destroy());
  });

  constructor(mode: Mode = "public_key") {
    super();
    this.signer = new Signer(mode);
    this.orders = new Orders(this.accounts, this.signer);
    this.refunds = new Refunds(this.orders, this.signer);
    this.transfers = new Transfers(this.accounts, this.signer);
    this.bills = new Bills(this.orders, this.refunds, this);
    this.routes = {
      ...this.accounts.routes,
      ...this.oauth.routes,
      ...this.messages.routes,
      ...this.qrCodes.routes,
      ...this.signer.routes,
      ...this.orders.routes,
      ...this.refunds.routes,
      ...this.transfers.routes,
      ...this.bills.routes,
    };
  }

  override stop(): void {
    super.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The environment of a server that uses both apps and WeChat Pay, all here. It also needs a public URL. */
  settings(): Record<string, string> {
    return {
      RALLYCAST_WECHAT_API_URL: this.url,
      RALLYCAST_WECHAT_PAY_URL: this.url,
      RALLYCAST_WECHAT_OAUTH_URL: this.url,
      RALLYCAST_WECHAT_APP_ID: MINI_PROGRAM.appid,
      RALLYCAST_WECHAT_APP_SECRET: MINI_PROGRAM.secret,
      RALLYCAST_WECHAT_OFFICIAL_APP_ID: OFFICIAL_ACCOUNT.appid,
      RALLYCAST_WECHAT_OFFICIAL_SECRET: OFFICIAL_ACCOUNT.secret,
      RALLYCAST_CASHIER: "wechat",
      RALLYCAST_WECHAT_MERCHANT_ID: MERCHANT_ID,
      RALLYCAST_WECHAT_MERCHANT_KEY: this.file("apiclient_key.pem", privatePem(keys.merchant)),
      RALLYCAST_WECHAT_MERCHANT_SERIAL: keys.merchant.serial,
      RALLYCAST_WECHAT_PAY_API_KEY: API_KEY,
      ...(this.signer.mode === "public_key" && {
        RALLYCAST_WECHAT_PAY_KEY_ID: keys.publicKey.serial,
        RALLYCAST_WECHAT_PAY_KEY: this.file("pub_key.pem", publicPem(keys.publicKey)),
      }),
    };
  }

  /** Adds a template to the mini-program, and gives the server's flag for it. `fields` is `key=text;key=text`. */
  template(type: string, id: string, fields: string): string[] {
    const names = fields.split(";").map((field) => field.replace(/=.*/s, ""));
    this.messages.templates.set(id, names);
    return ["--wechat-template", `${type} ${id} ${fields}`];
  }

  /** Writes a file that lasts as long as the stand-in, and gives its path. */
  file(name: string, content: string): string {
    const path = join(this.folder, name);
    writeFileSync(path, content);
    return path;
  }

  /** Fails the next calls whose path or body holds `about`. */
  fail(route: RouteName, fault: Fault, { about = "", times = 1 } = {}): { times: number } {
    const plan = { route, fault, about, times };
    this.plans.push(plan);
    return plan;
  }

  calls(route: RouteName, about = "") {
    return this.log.filter((call) => call.route === route && isAbout(call, about));
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "", url: target = "", headers } = request;
    const { pathname, searchParams: query } = new URL(target, this.url);
    const found = this.match(method, pathname);
    if (!found) {
      if (pathname !== "/favicon.ico") this.mistakes.push(`${method} ${target}: no such path`);
      response.writeHead(404).end();
      return;
    }
    const { route, number } = found;
    const call = { method, target, query, headers, number, body: await text(request) };
    this.log.push({ ...call, route, atMs: Date.now() });

    const plan = this.plans.find((plan) => plan.route === route && plan.times > 0 && isAbout(call, plan.about));
    if (plan) plan.times--;
    const fault = plan?.fault;
    if (fault === "lose_request") throw new Error(fault);
    const reply = this.answer(route, call, typeof fault === "object" ? fault : undefined);
    if (fault === "lose_reply") throw new Error(fault);
    if (fault === "never_reply") return;
    if (fault && "until" in fault) await fault.until;

    // A bill's file is not signed: its hash came in a signed reply.
    const isSigned = isPay(call) && route !== "download" && reply.status !== 401;
    const spoiling = fault && "spoil" in fault ? fault.spoil : {};
    const signature = isSigned ? this.signer.headersFor(reply.body.toString(), spoiling) : {};
    response.writeHead(reply.status, { ...reply.headers, ...signature }).end(reply.body);
  }

  private match(method: string, pathname: string): { route: RouteName; number: string } | undefined {
    for (const [name, route] of Object.entries<Route>(this.routes)) {
      const found = new RegExp(`^${route.path.replace("{number}", "([^/]+)")}$`).exec(pathname);
      if (found && route.method === method)
        return { route: name as RouteName, number: decodeURIComponent(found[1] ?? "") };
    }
    return undefined;
  }

  private answer(route: RouteName, call: Call, fault?: Exclude<Fault, string>): Reply {
    try {
      if (isPay(call)) this.signer.checkRequest(call);
      if (fault && "errcode" in fault) throw apiError(fault.errcode, "a planned fault");
      if (fault && "code" in fault) throw payError(fault.status, fault.code, "a planned fault");
      return this.routes[route].answer(call);
    } catch (error) {
      if (!(error instanceof Refusal) || error.isMistake) this.mistakes.push(`${route} ${call.body}: ${String(error)}`);
      return error instanceof Refusal ? error.reply : json({ code: "PARAM_ERROR", message: String(error) }, 400);
    }
  }
}

function isPay({ target }: Call): boolean {
  return target.startsWith("/v3/");
}

function isAbout({ target, body }: Call, about: string): boolean {
  return target.includes(about) || body.includes(about);
}
