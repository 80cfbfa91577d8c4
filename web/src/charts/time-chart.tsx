import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { amount } from "../format/numbers";
import { moment } from "../format/time";
import { theme } from "../shell/theme";
import { dataOf, optionsOf, type Trace } from "./plot";

const mostLayersRead = 12;

function TraceName({ trace: { label, colour, shape } }: { trace: Trace }) {
  return (
    <span class="team">
      <i class={`swatch ${shape}`} style={{ "--colour": colour.startsWith("--") ? `var(${colour})` : colour }} />
      {label}
    </span>
  );
}

export function Legend({ traces }: { traces: Trace[] }) {
  return (
    <ul class="key">
      {traces.map((trace) => (
        <li key={trace.label}>
          <TraceName trace={trace} />
        </li>
      ))}
    </ul>
  );
}

/** The values at one step: the lines, and then the largest layers. */
function Reading({ time, traces, step }: { time?: number; traces: Trace[]; step: number }) {
  const at = ({ values }: Trace) => values[Math.min(step, values.length - 1)];
  const layers = traces.filter((trace) => trace.shape === "layer" && at(trace));
  layers.sort((a, b) => (at(b) ?? 0) - (at(a) ?? 0));
  return (
    <>
      <strong>{moment(time)}</strong>
      {[...traces.filter(({ shape }) => shape !== "layer"), ...layers.slice(0, mostLayersRead)].map((trace) => (
        <p key={trace.label}>
          <TraceName trace={trace} /> <b>{amount(at(trace))}</b>
        </p>
      ))}
      {layers.length > mostLayersRead && <p class="muted">and {layers.length - mostLayersRead} more</p>}
    </>
  );
}

interface Props {
  label: string;
  times: number[];
  traces: Trace[];
  height?: number;
  /** The traces to name under the chart: by default all. */
  legend?: Trace[];
}

/** Values over time. The pointer or the arrow keys read them off. */
export function TimeChart({ label, times, traces, height = 220, legend = traces }: Props) {
  const container = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [cursor, setCursor] = useState<{ step: number; left: number; flipped: boolean }>();

  // New values go into the plot that is there. Only new looks need a new one.
  const looks = JSON.stringify([theme.value, traces.map(({ shape, colour }) => [shape, colour])]);
  useEffect(() => {
    const element = container.current;
    if (!element) return undefined;
    function follow({ cursor: { idx, left = -1 }, over }: uPlot) {
      const place = { left: over.offsetLeft + left, flipped: left > over.clientWidth / 2 };
      setCursor(idx == null || left < 0 ? undefined : { step: idx, ...place });
    }
    const made = (plot.current = new uPlot(optionsOf(traces, element, follow), dataOf(times, traces), element));
    const resizing = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      made.destroy();
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- The effect below follows the values.
  }, [looks]);
  useEffect(() => plot.current?.setData(dataOf(times, traces)), [times, traces]);

  function move(event: KeyboardEvent) {
    const last = times.length - 1;
    const from = cursor?.step ?? last;
    const stride = event.shiftKey ? 10 : 1;
    const to = { ArrowLeft: from - stride, ArrowRight: from + stride, Home: 0, End: last }[event.key];
    if (to === undefined || !plot.current) return;
    event.preventDefault();
    const time = times[Math.max(0, Math.min(to, last))] ?? 0;
    plot.current.setCursor({ left: plot.current.valToPos(time, "x"), top: 0 });
  }
  return (
    <figure class="chart">
      <div
        ref={container}
        style={{ height: `${height}px` }}
        role="img"
        aria-label={`${label}. The arrow keys read its values.`}
        tabIndex={0}
        onKeyDown={move}
        onBlur={() => plot.current?.setCursor({ left: -10, top: -10 })}
      />
      <div aria-live="polite">
        {cursor && (
          <div class={cursor.flipped ? "tip flipped" : "tip"} style={{ left: `${cursor.left}px` }}>
            <Reading time={times[cursor.step]} traces={traces} step={cursor.step} />
          </div>
        )}
      </div>
      {legend.length > 0 && <Legend traces={legend} />}
    </figure>
  );
}
