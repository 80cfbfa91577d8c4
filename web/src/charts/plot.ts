import uPlot from "uplot";
import { brief } from "../format/numbers";
import { clock, clockWithSeconds, day, zone } from "../format/time";

export interface Trace {
  label: string;
  /** A colour, or the name of one of the theme's, such as "--ink". */
  colour: string;
  /** Layers are stacked on one another. */
  shape: "layer" | "area" | "line" | "dashes";
  /** A null leaves a gap. */
  values: readonly (number | null)[];
}

/** Value i applies from times[i] until times[i + 1]. A last time with no value of its own ends the last step. */
export function dataOf(times: number[], traces: Trace[]): uPlot.AlignedData {
  let top = times.map(() => 0);
  const columns = traces.map(({ shape, values }) => {
    const own = times.map((_, step) => values[Math.min(step, values.length - 1)] ?? null);
    return shape === "layer" ? (top = top.map((below, step) => below + (own[step] ?? 0))) : own;
  });
  return [times, ...inPaintOrder(traces).map((trace) => columns[traces.indexOf(trace)] ?? [])];
}

/** Each layer is filled down to the axis, so the highest is painted first. */
function inPaintOrder(traces: Trace[]): Trace[] {
  const layers = traces.filter(({ shape }) => shape === "layer").reverse();
  return [...layers, ...traces.filter(({ shape }) => shape !== "layer")];
}

export function optionsOf(traces: Trace[], element: HTMLElement, onCursor: (plot: uPlot) => void): uPlot.Options {
  const style = getComputedStyle(element);
  const resolved = (colour: string) => (colour.startsWith("--") ? style.getPropertyValue(colour) : colour);
  const translucent = (colour: string) => (colour.startsWith("#") ? `${colour}38` : colour.replace(")", " / 22%)"));
  const series = ({ shape, colour }: Trace): uPlot.Series => ({
    stroke: resolved(colour),
    width: shape === "layer" ? 0 : shape === "dashes" ? 1.25 : 1.5,
    dash: shape === "dashes" ? [4 * devicePixelRatio, 3 * devicePixelRatio] : undefined,
    fill: { layer: resolved(colour), area: translucent(resolved(colour)), line: undefined, dashes: undefined }[shape],
    paths: uPlot.paths.stepped?.({ align: 1 }),
    points: { show: false },
  });
  const axis = { stroke: resolved("--muted"), font: `11px ${style.fontFamily}`, ticks: { show: false }, gap: 4 };
  const tick = (time: number) => (clock(time) === "00:00" ? day(time) : clock(time));
  const ticks = (times: number[]) => times.map(times.some((time) => time % 60 !== 0) ? clockWithSeconds : tick);
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [8, 22, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), zone.peek()),
    scales: { y: { range: (_plot, _least, most) => [0, most > 0 ? most * 1.06 : 1] } },
    axes: [
      { ...axis, size: 24, space: 72, grid: { show: false }, values: (_plot, times) => ticks(times) },
      {
        ...axis,
        size: 42,
        space: 24,
        grid: { stroke: resolved("--line"), width: 1 },
        values: (_plot, values) => values.map(brief),
      },
    ],
    series: [{}, ...inPaintOrder(traces).map(series)],
    hooks: { setCursor: [onCursor] },
  };
}
