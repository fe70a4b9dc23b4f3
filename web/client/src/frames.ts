export interface Refusal {
  code: string;
  message: string;
  retry_after_s?: number;
}

/** Anything that the server sends: a reply, a push, or the notice before a close. */
export interface Frame {
  id?: number | null;
  ok?: unknown;
  error?: Refusal;
  topic?: string;
  seq?: number;
  state?: unknown;
  event?: unknown;
  close?: { reason: string; reconnect: boolean };
}

/**
 * Sends one request. `done` gets no reply if it was lost. This is a callback because a reply must be handled
 * before the push that follows it, and a promise would wait.
 */
export type Send = (op: string, fields: object, done: (reply?: Frame) => void) => void;

/** Empty for what is not the server's, such as a proxy's error page. */
export function parseFrame(text: unknown): Frame {
  try {
    return Object(JSON.parse(text as string)) as Frame;
  } catch {
    return {};
  }
}

/** Whether the same request may succeed later. After `unauthenticated`, it goes with another token. */
export function isTransient({ code }: Refusal): boolean {
  return code === "unavailable" || code === "rate_limited" || code === "unauthenticated";
}
