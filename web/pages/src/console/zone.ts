// Times are shown and typed in the shop's zone, wherever the browser is.

import { nowMs } from "../shared/time";
import { server } from "./shop";

export const DAY_MS = 86_400_000;

let zoneFormat: Intl.DateTimeFormat | undefined;

function offsetMs(atMs: number): number {
  let name = server.time_zone;
  if (!/^[+-]/.test(name)) {
    zoneFormat ??= new Intl.DateTimeFormat("en", { timeZone: name, timeZoneName: "longOffset" });
    name = zoneFormat.format(atMs);
  }
  const [, sign = "+", hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(name) ?? [];
  return (sign === "-" ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
}

/** `2027-01-31 09:30:00` */
export function localSecond(atMs: number): string {
  return new Date(atMs + offsetMs(atMs)).toISOString().slice(0, 19).replace("T", " ");
}

export function localMinute(atMs: number): string {
  return localSecond(atMs).slice(0, 16);
}

/** The day that was `daysAgo` days before today. */
export function localDay(daysAgo = 0): string {
  return new Date(nowMs() + offsetMs(nowMs()) - daysAgo * DAY_MS).toISOString().slice(0, 10);
}

/** Reads `2027-01-31T09:30`. The second look at the offset is for the days when the clocks change. */
export function instantMs(local: string): number {
  const asIfUtcMs = Date.parse(`${local}Z`);
  return asIfUtcMs - offsetMs(asIfUtcMs - offsetMs(asIfUtcMs));
}
