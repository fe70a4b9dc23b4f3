import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

import { useLatest } from "../../shared/data";

const HEIGHT_PX = 200;
/** Told apart with the common kinds of colour blindness too. */
const COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00"];
/** Lines often coincide, and the lower must show through. */
const DASHES = [undefined, undefined, [6, 4], [2, 4], [10, 6]];
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));
const AXIS = { incrs: WHOLE_STEPS, stroke: "#6f6763", grid: { stroke: "#ece7e3", width: 1 }, ticks: { show: false } };

const inLegend = (_: uPlot, value: number | null) => value ?? "";

interface Props<Point> {
  /** At even steps in time. */
  points: Point[];
  /** Labels are ready-made, so that they are in the shop's zone and not the browser's. */
  labelOf: (point: Point) => string;
  /** The names are fixed for the life of the chart. */
  lines: [string, (point: Point) => number][];
}

export function Chart<Point>({ points, labelOf, lines }: Props<Point>) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const labels = useLatest(points.map(labelOf));

  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const size = () => ({ width: element.clientWidth, height: HEIGHT_PX });
    const options: uPlot.Options = {
      ...size(),
      padding: [10, 36, 0, 0],
      cursor: { y: false, drag: { x: false } },
      scales: {
        x: { time: false, range: (_, first, last) => [first, Math.max(last, 1)] },
        y: { range: (_, _least, most) => [0, Math.max(most * 1.1, 4)] },
      },
      axes: [
        { ...AXIS, space: 90, size: 30, values: (_, indexes) => indexes.map((index) => labels.current[index] ?? "") },
        { ...AXIS, size: 56 },
      ],
      series: [
        { label: " ", value: (_, index) => labels.current[index] ?? "" },
        ...lines.map(([label], index) => ({
          label,
          stroke: COLORS[index],
          width: 2,
          dash: DASHES[index],
          value: inLegend,
        })),
      ],
    };
    const chart = (plot.current = new uPlot(options, [[], ...lines.map(() => [])], element));
    const observer = new ResizeObserver(() => chart.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      chart.destroy();
    };
  }, []);

  useEffect(() => {
    plot.current?.setData([points.map((_, index) => index), ...lines.map(([, valueOf]) => points.map(valueOf))]);
  }, [points]);

  return <div class="chart" ref={holder} />;
}
