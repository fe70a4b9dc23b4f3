import type { Refusal } from "./frames.js";

export class RallycastError extends Error {
  override name = "RallycastError";
  /** One of the server's codes, or the client's own: `timeout` and `closed`. */
  readonly code: string;
  readonly retryAfterS: number | undefined;

  constructor(
    refusal: Refusal,
    /** An attempt got no clear answer, so the request may have taken effect in spite of this error. */
    readonly mayHaveRun = false,
    /** The request's `key`, with which it can be repeated safely. */
    readonly key?: string,
  ) {
    super(refusal.message);
    this.code = refusal.code;
    this.retryAfterS = refusal.retry_after_s;
  }
}

export const TIMEOUT: Refusal = { code: "timeout", message: "the server did not answer in time" };

/** Runs the page's code. What it throws is reported as uncaught, without interrupting the client. */
export function isolated(listener: () => void): void {
  try {
    listener();
  } catch (error) {
    setTimeout(() => {
      throw error;
    }, 0);
  }
}
