import { isolated, RallycastError } from "./error.js";
import { type Frame, isTransient, type Refusal, type Send } from "./frames.js";
import { retryDelayMs, type Timer, type Timing } from "./timing.js";
import type { Watcher } from "./types.js";

interface Snapshot {
  seq: number;
  state?: unknown;
  /** What a `get` of `me` replays. */
  events?: Frame[];
}

export interface Watch {
  watcher: Watcher<unknown, unknown>;
  /** On `me`, the last `seq` that this watcher has had. */
  after?: number;
  /** Pushes that precede the answer to its `sub` are an earlier subscription's, and may skip its replay. */
  isAnswered?: boolean;
  /** The last state or error code that it was told, so that a poll repeats neither. */
  told?: string;
}

/** One topic and all who watch it, whether its news comes by socket or by polling. */
export class Subscription {
  readonly watches = new Set<Watch>();
  /** How its latest `sub` stands. A lasting refusal counts as `answered`. */
  phase: "asked" | "failing" | "answered" = "asked";
  private readonly replays: boolean;
  private lastSeq?: number;
  private lastRequest = 0;
  private retry: Timer;

  constructor(
    private readonly topic: string,
    private readonly timing: Timing,
    private readonly phaseChanged: () => void,
  ) {
    this.replays = topic === "me";
  }

  add(watcher: Watch["watcher"]): Watch {
    const watch = { watcher, after: this.replays ? (watcher.after ?? this.lastSeq) : undefined };
    this.watches.add(watch);
    return watch;
  }

  subscribe(send: Send, failures = 0): void {
    if (!failures) this.phase = "asked";
    this.request(send, "sub", (reply, isLatest) => {
      if (!reply || !isLatest) return;
      this.phase = "answered";
      if (reply.error && isTransient(reply.error)) {
        const delayMs = retryDelayMs(this.timing, failures, reply.error);
        this.retry = setTimeout(() => this.subscribe(send, failures + 1), delayMs);
        this.phase = "failing";
      }
      this.phaseChanged();
    });
  }

  /** Only the reply to the latest request reaches the watchers. */
  request(send: Send, op: "sub" | "get", done: (reply: Frame | undefined, isLatest: boolean) => void): void {
    this.cancel();
    const request = this.lastRequest;
    const askers = Array.from(this.watches);
    const earliest = Math.min(...askers.map((watch) => watch.after ?? Infinity));
    const after = earliest < Infinity ? earliest : undefined;
    send(op, { topic: this.topic, after }, (reply) => {
      if (request === this.lastRequest) {
        if (reply?.error) this.refuse(reply.error);
        else if (reply) this.start(askers, reply.ok as Snapshot, after);
      }
      done(reply, request === this.lastRequest);
    });
  }

  /** Forgets the request in flight and its retry. */
  cancel(): void {
    this.lastRequest++;
    this.stopRetrying();
  }

  stopRetrying(): void {
    clearTimeout(this.retry);
  }

  deliver({ seq = 0, state, event }: Frame): void {
    const json = JSON.stringify(state);
    this.lastSeq = Math.max(seq, this.lastSeq ?? 0);
    this.watches.forEach((watch) => {
      if (!watch.isAnswered) return;
      if (state !== undefined && json !== watch.told) {
        watch.told = json;
        isolated(() => watch.watcher.state?.(state));
      }
      if (event !== undefined && seq > (watch.after ?? -1)) {
        if (this.replays) watch.after = seq;
        isolated(() => watch.watcher.event?.(event, seq));
      }
    });
  }

  private start(askers: Watch[], snapshot: Snapshot, after = 0): void {
    // A server that starts before the `seq` asked for has a new database, and counts afresh.
    const isRewound = snapshot.seq < after;
    if (isRewound) this.lastSeq = undefined;
    for (const watch of askers) {
      watch.isAnswered = true;
      if (this.replays && (isRewound || watch.after === undefined)) watch.after = snapshot.seq;
    }
    this.deliver(snapshot);
    snapshot.events?.forEach((frame) => this.deliver(frame));
  }

  private refuse(refusal: Refusal): void {
    if (isTransient(refusal)) return;
    this.watches.forEach((watch) => {
      if (watch.told === refusal.code) return;
      watch.told = refusal.code;
      isolated(() => watch.watcher.error?.(new RallycastError(refusal)));
    });
  }
}
