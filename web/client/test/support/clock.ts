import type { TestContext } from "node:test";
import { setImmediate as settle } from "node:timers/promises";

interface Timer {
  atMs: number;
  run: () => void;
}

/** Replaces the timers, the date and `Math.random` for one test, so that it is quick and always the same. */
export class Clock {
  elapsedMs = 0;
  private readonly timers = new Set<Timer>();

  constructor(t: TestContext) {
    let seed = 1;
    t.mock.method(Math, "random", () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647);
    t.mock.method(Date, "now", () => 1_800_000_000_000 + this.elapsedMs);
    t.mock.method(globalThis, "clearTimeout", (timer: Timer) => this.timers.delete(timer));
    t.mock.method(globalThis, "setTimeout", (run: () => void, delayMs: number) => {
      // As in a browser, a delay that overflows is none.
      const timer = { atMs: this.elapsedMs + (delayMs < 2 ** 31 ? delayMs : 0), run };
      this.timers.add(timer);
      return timer;
    });
  }

  get pendingTimers(): number {
    return this.timers.size;
  }

  /** Runs the timers that fall due, in order, and lets promises settle after each. */
  async pass(durationMs = 0): Promise<void> {
    const endMs = this.elapsedMs + durationMs;
    for (;;) {
      await settle();
      const [next] = [...this.timers].filter(({ atMs }) => atMs <= endMs).sort((a, b) => a.atMs - b.atMs);
      if (!next) break;
      this.timers.delete(next);
      this.elapsedMs = next.atMs;
      next.run();
    }
    this.elapsedMs = endMs;
  }
}
