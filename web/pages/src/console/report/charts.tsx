import type { RequestOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useLoad } from "../../shared/data";
import { Chart } from "../parts/chart";
import { Await } from "../parts/layout";
import { percent } from "../words";
import { DAY_MS } from "../zone";
import { type Figure, FIGURES, type Figures, showFigure } from "./figures";

const HOUR_MS = 3_600_000;
const MAX_DAYS_BY_HOUR = 3;
const OVER_TIME = ["visitors", "joins", "boosts", "wins", "redeemed"] as const;

/** Each step's share is of the step before. */
export function Funnel({ totals }: { totals: Figures }) {
  const steps = ["views", "visitors", "joins", "rewards", "redeemed"] satisfies Figure[];
  const counts = steps.map((step) => totals[step]);
  return (
    <ol class="funnel">
      {steps.map((step, index) => {
        const before = counts[index - 1];
        return (
          <li key={step}>
            <span>{FIGURES[step][0]}</span>
            <progress value={totals[step]} max={Math.max(...counts, 1)} aria-hidden="true" />
            <b>{showFigure(step, totals)}</b>
            <small>{before ? percent(totals[step] / before) : ""}</small>
          </li>
        );
      })}
    </ol>
  );
}

export function OverTime({ query }: { query: RequestOf<"report.get"> }) {
  const [startMs, endMs] = [Date.parse(query.from), Date.parse(query.to) + DAY_MS];
  const by = endMs - startMs <= MAX_DAYS_BY_HOUR * DAY_MS ? "hour" : "day";
  const loaded = useLoad(async () => {
    const { rows } = await client.call("report.get", { ...query, by });
    const byKey = new Map(rows.map((row) => [row.key, row]));
    // A report has no row for a quiet spell, but a line must fall to zero there.
    const [stepMs, keyChars] = by === "hour" ? [HOUR_MS, 16] : [DAY_MS, 10];
    return Array.from({ length: (endMs - startMs) / stepMs }, (_, step) => {
      const key = new Date(startMs + step * stepMs).toISOString().replace("T", " ").slice(0, keyChars);
      return { key, figures: byKey.get(key) };
    });
  });
  return (
    <Await loaded={loaded}>
      {(points) => (
        <Chart
          points={points}
          labelOf={({ key }) => key.slice(5)}
          lines={OVER_TIME.map((figure) => [
            FIGURES[figure][0],
            ({ figures }: { figures?: Figures }) => figures?.[figure] ?? 0,
          ])}
        />
      )}
    </Await>
  );
}
