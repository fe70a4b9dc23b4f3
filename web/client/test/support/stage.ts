import type { TestContext } from "node:test";

import type { Frame } from "../../src/frames.js";
import { Client, type Options } from "../../src/index.js";
import type { Platform, SocketListeners } from "../../src/platform.js";
import { Clock } from "./clock.js";
import { sign } from "./server.js";

export type Request = { id?: number; op: string; token?: string } & Record<string, unknown>;

export function refusal(code: string, retryAfterS?: number): Frame {
  return { error: { code, message: code, retry_after_s: retryAfterS } };
}

/** A scripted server on a simulated clock, for the timings and orders that a real one cannot be made to show. */
export class Stage implements Platform {
  readonly clock: Clock;
  readonly sockets: { atMs: number; isClosed: boolean; listeners: SocketListeners }[] = [];
  readonly requests: { atMs: number; overHttp: boolean; request: Request }[] = [];
  handshake: "accept" | "refuse" | "hang" = "accept";
  /** What HTTP gives in place of an answer: an error, or a body. */
  httpFault?: Error | string;
  /** The script, by operation. Nothing leaves the request unanswered. */
  answers: Record<string, (request: Request) => Frame | undefined> = {};

  constructor(t: TestContext) {
    this.clock = new Clock(t);
  }

  connect(options: Partial<Options> = {}): Client {
    return new Client({ url: "https://shop.test", token: sign({ sub: "amy" }), platform: this, ...options });
  }

  sent(op: string) {
    return this.requests.filter(({ request }) => request.op === op);
  }

  /** On the newest socket. */
  say(frame: Frame): void {
    this.sockets.at(-1)?.listeners.message(JSON.stringify(frame));
  }

  dropAll(): void {
    for (const socket of [...this.sockets]) socket.listeners.close();
  }

  openSocket(_url: string, listeners: SocketListeners) {
    const socket = { atMs: this.clock.elapsedMs, isClosed: false, listeners };
    this.sockets.push(socket);
    if (this.handshake !== "hang") queueMicrotask(this.handshake === "accept" ? listeners.open : listeners.close);
    return {
      close: () => (socket.isClosed = true),
      send: (text: string) => {
        const request = JSON.parse(text) as Request;
        const reply = this.answer(request, false);
        if (reply) queueMicrotask(() => listeners.message(JSON.stringify({ id: request.id, ...reply })));
      },
    };
  }

  post(url: string, headers: Record<string, string>, body: string): Promise<string> {
    const op = url.replace("https://shop.test/v1/", "");
    const token = headers.authorization?.replace("Bearer ", "");
    const reply = this.answer({ ...(JSON.parse(body) as object), op, token }, true);
    if (this.httpFault instanceof Error) return Promise.reject(this.httpFault);
    return Promise.resolve(this.httpFault ?? JSON.stringify(reply));
  }

  private answer(request: Request, overHttp: boolean): Frame | undefined {
    this.requests.push({ atMs: this.clock.elapsedMs, overHttp, request });
    return (this.answers[request.op] ?? (() => ({ ok: { seq: 0 } })))(request);
  }
}
