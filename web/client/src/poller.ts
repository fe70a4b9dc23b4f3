import { type Frame, isTransient } from "./frames.js";
import { retryDelayMs, type Timer, type Timing } from "./timing.js";

/** Repeats a round of HTTP requests, one round at a time, and more slowly while they fail. */
export class Poller {
  isRunning = false;
  private lastRound = 0;
  private failures = 0;
  private timer: Timer;

  constructor(
    private readonly timing: Timing,
    private readonly round: () => Promise<Frame | undefined>[],
    private readonly report: (isFresh: boolean) => void,
  ) {}

  /** Starts a round now, in place of the one that is due or under way. */
  poll(): void {
    this.stop();
    this.isRunning = true;
    // By way of a timer, so that a page that adds several topics causes one round.
    this.timer = setTimeout(() => void this.run(), 0);
  }

  stop(): void {
    this.isRunning = false;
    this.lastRound++;
    clearTimeout(this.timer);
  }

  private async run(): Promise<void> {
    const round = this.lastRound;
    const replies = await Promise.all(this.round());
    if (round !== this.lastRound) return;
    const failed = replies.filter((reply) => !reply || (reply.error && isTransient(reply.error)));
    this.failures = failed.length && this.failures + 1;
    const backoffMs = this.failures && retryDelayMs(this.timing, this.failures - 1, failed[0]?.error);
    this.timer = setTimeout(() => void this.run(), this.timing.pollMs * (0.75 + Math.random() / 2) + backoffMs);
    this.report(!failed.length);
  }
}
