import { claimsOf as readClaims } from "rallycast-client";

import { parseQuery } from "./address";
import { recall, remember } from "./storage";

export interface Claims {
  sub?: string;
  exp?: number;
  role?: string;
  chat?: string;
  name?: string;
  avatar?: string;
  payer?: string;
  stores?: string[];
}

/**
 * The token that came in the address as `#token=…`, or else the last that did. It leaves the address at once,
 * so that the browser's own share button cannot pass it on.
 */
export function takeToken(page: string): string | undefined {
  const { token } = parseQuery(location.hash);
  if (token) {
    keepToken(page, token);
    history.replaceState(null, "", location.pathname + location.search);
  }
  // An address that differs only after the `#` loads nothing by itself.
  addEventListener("hashchange", () => {
    if (parseQuery(location.hash).token) location.reload();
  });
  const kept = recall(`${page}.token`);
  return kept === "" ? undefined : kept;
}

export function keepToken(page: string, token: string): void {
  remember(`${page}.token`, token);
}

export function forgetToken(page: string, frame?: string): void {
  remember(`${page}.token`, "", frame);
}

/** Unverified: for choosing what to show, never for deciding what is allowed. */
export const claimsOf: (token: string) => Claims = readClaims;
