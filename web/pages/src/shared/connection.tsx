import { useEffect, useState } from "preact/hooks";
import { browser, Client, type Status, type Timing, type TokenSource } from "rallycast-client";

import { serverUrl } from "./config";
import { t } from "./language";
import { nowMs, timeOfDay } from "./time";

/** A reconnect that is quicker than this is not worth a banner. */
const GRACE_MS = 1500;

/** The page's one connection, once `connect` has run. */
export let client: Client;

export function connect(token: TokenSource, timing: Partial<Timing> = {}): void {
  client = new Client({ url: serverUrl, token, platform: browser(), ...timing });
}

export function isCurrent(status: Status): boolean {
  return status === "live" || status === "polling";
}

export function useStatus(): Status {
  const [status, setStatus] = useState(client.status);
  useEffect(() => client.onStatus(setStatus), []);
  return status;
}

/** Since when the page has had no news; undefined while it is current. */
export function useStaleSinceMs(): number | undefined {
  const isStale = !isCurrent(useStatus());
  const [sinceMs, setSinceMs] = useState<number>();
  useEffect(() => {
    const lostAtMs = nowMs();
    const timer = isStale ? setTimeout(() => setSinceMs(lostAtMs), GRACE_MS) : undefined;
    return () => {
      clearTimeout(timer);
      setSinceMs(undefined);
    };
  }, [isStale]);
  return sinceMs;
}

export function ConnectionBanner() {
  const sinceMs = useStaleSinceMs();
  if (sinceMs === undefined) return null;
  const time = timeOfDay(sinceMs);
  return (
    <div class="banner" role="alert">
      {t(`网络已断开，${time} 后未更新，正在重连…`, `Offline: no updates since ${time}. Reconnecting…`)}
    </div>
  );
}
