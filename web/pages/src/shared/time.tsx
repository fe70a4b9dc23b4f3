import { useEffect, useState } from "preact/hooks";

import { config } from "./config";
import { plural, t } from "./language";

let skewMs = config.now_ms - Date.now();

/** For a page that stays open while the device's clock drifts or is set. */
export async function resetClock(): Promise<void> {
  const response = await fetch("healthz", { cache: "no-store" });
  const serverMs = Date.parse(response.headers.get("date") ?? "");
  if (serverMs) skewMs = serverMs - Date.now();
}

/** The server's time: a television's own clock is often wrong. */
export function nowMs(): number {
  return Date.now() + skewMs;
}

/** Renders again every `stepMs`. */
export function useNowMs(stepMs = 1000): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(nowMs()), stepMs);
    return () => clearInterval(timer);
  }, [stepMs]);
  return nowMs();
}

const twoDigits = (part: number) => `0${Math.floor(part)}`.slice(-2);

export function timeOfDay(atMs: number): string {
  const at = new Date(atMs);
  return `${twoDigits(at.getHours())}:${twoDigits(at.getMinutes())}`;
}

export function dateAndTime(atMs: number): string {
  const at = new Date(atMs);
  const [year, month, day] = [at.getFullYear(), at.getMonth(), at.getDate()];
  const isThisYear = year === new Date(nowMs()).getFullYear();
  const monthName = "JanFebMarAprMayJunJulAugSepOctNovDec".slice(month * 3, month * 3 + 3);
  const date = isThisYear
    ? t(`${month + 1}月${day}日`, `${day} ${monthName}`)
    : t(`${year}年${month + 1}月${day}日`, `${day} ${monthName} ${year}`);
  return `${date} ${timeOfDay(atMs)}`;
}

const UNITS: [seconds: number, chinese: string, english: string][] = [
  [86_400, "天", "day"],
  [3600, "小时", "hour"],
  [60, "分钟", "minute"],
  [1, "秒", "second"],
];

export function duration(seconds: number): string {
  const parts = UNITS.map(([unitS, chinese, english], index) => {
    const count = Math.floor((seconds % (UNITS[index - 1]?.[0] ?? Infinity)) / unitS);
    return count && t(`${count} ${chinese}`, plural(count, english));
  });
  return parts.filter(Boolean).join(" ");
}

/** Rounded up to the largest unit that fits twice. */
export function roughDuration(seconds: number): string {
  const [unitS, chinese, english] = UNITS.find(([unitS]) => seconds >= 2 * unitS) ?? [1, "秒", "second"];
  const count = Math.ceil(seconds / unitS);
  return t(`${count} ${chinese}`, plural(count, english));
}

export function Countdown({ untilMs }: { untilMs: number }) {
  const leftS = Math.max(0, Math.ceil((untilMs - useNowMs()) / 1000));
  const days = Math.floor(leftS / 86_400);
  const parts = [(leftS / 3600) % 24, (leftS / 60) % 60, leftS % 60].slice(leftS < 3600 ? 1 : 0);
  return (
    <time class="countdown" role="timer">
      {days > 0 && t(`${days}天 `, `${days}d `)}
      {parts.map(twoDigits).join(":")}
    </time>
  );
}
