import type { Refusal } from "./frames.js";

export interface Timing {
  /** Between pings. */
  heartbeatMs: number;
  /** For a socket to open and sign in, and for a ping or a poll to be answered. */
  silenceMs: number;
  /** For a call with all its repeats, and for the token function. */
  callTimeoutMs: number;
  /** Between polls, give or take a quarter. */
  pollMs: number;
  /** The first retry comes at a random time within this. The window doubles with each failure. */
  backoffMs: number;
  maxBackoffMs: number;
}

export const DEFAULT_TIMING: Timing = {
  heartbeatMs: 15_000,
  silenceMs: 8_000,
  callTimeoutMs: 30_000,
  pollMs: 3_000,
  backoffMs: 2_000,
  maxBackoffMs: 30_000,
};

export type Timer = ReturnType<typeof setTimeout> | undefined;

/** The wait that the server asked for is jittered too, since it asks the same of a whole crowd. */
export function retryDelayMs(timing: Timing, earlierFailures: number, refusal?: Refusal): number {
  const windowMs = Math.min(timing.maxBackoffMs, timing.backoffMs * 2 ** earlierFailures);
  return (refusal?.retry_after_s ?? 0) * 1000 + Math.random() * windowMs;
}
