import { RallycastError, TIMEOUT } from "./error.js";
import { type Frame, isTransient, type Refusal, type Send } from "./frames.js";
import { retryDelayMs, type Timer, type Timing } from "./timing.js";
import { KEYED } from "./wire.js";

/** At three bytes a character, a longer request might pass the server's default limit on a frame. */
const MAX_FRAME_CHARS = 20_000;

/** A key has only to differ from the same user's other keys, so it needs no `crypto`. */
export function newKey(): string {
  return [Date.now(), Math.random(), Math.random()].map((part) => part.toString(36)).join("");
}

export function withKey(op: string, fields: { key?: string }): { key?: string } {
  return KEYED.indexOf(op) < 0 ? fields : { ...fields, key: fields.key ?? newKey() };
}

interface Call {
  op: string;
  fields: { key?: string };
  timeoutMs: number;
  needsHttp: boolean;
  /** `ready` goes out as soon as there is a route; `resting` waits for its timer. */
  phase: "ready" | "sent" | "resting";
  attempts: number;
  mayHaveRun: boolean;
  lastRefusal?: Refusal;
  retry?: Timer;
  deadline?: Timer;
  resolve(result: unknown): void;
  reject(error: RallycastError): void;
}

/** The calls that await an answer. Each is repeated, unchanged, until it has one or its time is up. */
export class Calls {
  private readonly waiting = new Set<Call>();

  constructor(
    private readonly timing: Timing,
    private readonly route: (needsHttp: boolean, timeoutMs: number) => Send | undefined,
  ) {}

  add(op: string, fields: object, timeoutMs: number): Promise<unknown> {
    return new Promise((resolve, reject) => {
      // A copy, since the page may change its object before a repeat.
      const json = JSON.stringify(withKey(op, fields));
      const call: Call = {
        op,
        fields: JSON.parse(json) as object,
        timeoutMs,
        needsHttp: json.length > MAX_FRAME_CHARS,
        phase: "ready",
        attempts: 0,
        mayHaveRun: false,
        deadline: setTimeout(() => this.fail(call, call.lastRefusal ?? TIMEOUT), timeoutMs),
        resolve,
        reject,
      };
      this.waiting.add(call);
      this.attempt(call);
    });
  }

  flush(): void {
    this.waiting.forEach((call) => this.attempt(call));
  }

  /** Over HTTP, each request gets its own answer, even one that cannot be read. */
  resendOverHttp(): void {
    this.waiting.forEach((call) => {
      if (call.phase !== "sent" || call.needsHttp) return;
      call.needsHttp = call.mayHaveRun = true;
      call.phase = "ready";
      this.attempt(call);
    });
  }

  failAll(refusal: Refusal): void {
    this.waiting.forEach((call) => this.fail(call, refusal));
  }

  private attempt(call: Call): void {
    const send = call.phase === "ready" && this.route(call.needsHttp, call.timeoutMs);
    if (!send) return;
    clearTimeout(call.retry);
    call.phase = "sent";
    const attempt = ++call.attempts;
    send(call.op, call.fields, (reply) => {
      if (this.waiting.has(call) && attempt === call.attempts) this.settle(call, reply);
    });
  }

  private settle(call: Call, reply?: Frame): void {
    const refusal = reply?.error;
    call.phase = reply ? "resting" : "ready";
    call.mayHaveRun ||= !reply || refusal?.code === "unavailable";
    // An `unauthenticated` that the next token will cure must not send the page to its sign-in.
    call.lastRefusal = refusal?.code === "unauthenticated" ? undefined : refusal;
    if (reply && !refusal) {
      this.remove(call);
      call.resolve(reply.ok);
    } else if (refusal && !isTransient(refusal)) {
      this.fail(call, refusal);
    } else {
      const retry = () => {
        call.phase = "ready";
        this.attempt(call);
      };
      call.retry = setTimeout(retry, retryDelayMs(this.timing, call.attempts - 1, refusal));
    }
  }

  private fail(call: Call, refusal: Refusal): void {
    this.remove(call);
    call.reject(new RallycastError(refusal, call.mayHaveRun || call.phase === "sent", call.fields.key));
  }

  private remove(call: Call): void {
    this.waiting.delete(call);
    clearTimeout(call.retry);
    clearTimeout(call.deadline);
  }
}
