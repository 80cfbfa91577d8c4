import { type Maybe, percent, unknown } from "../format/numbers";

/** How a stretch of colour is filled. The cluster's map and the bars share these. */
export type Fill = "guaranteed" | "borrowed" | "best-effort" | "pale" | "unmeasured";

const width = (value: number, scale: number) => `${scale > 0 ? Math.min(100, (100 * value) / scale) : 0}%`;

interface BarProps {
  parts: [value: number, fill: Fill][];
  scale: number;
  /** A value to compare with, drawn as a track that ends in a tick. */
  mark?: Maybe;
  colour?: string;
}

/** A picture of figures that stand beside it as text. */
export function Bar({ parts, scale, mark, colour }: BarProps) {
  return (
    <span class="bar-track" style={{ "--colour": colour }} aria-hidden="true">
      {mark != null && mark > 0 && <u style={{ width: width(mark, scale) }} />}
      {parts.map(([value, fill]) => value > 0 && <i key={fill} class={fill} style={{ width: width(value, scale) }} />)}
      {mark != null && mark > 0 && <b style={{ left: width(mark, scale) }} />}
    </span>
  );
}

interface MeterProps extends Partial<Omit<BarProps, "parts">> {
  part: Maybe;
  text?: string;
}

/** A part of a whole. One that is unknown has no bar, since an empty bar would say zero. */
export function Meter({ part, text, ...bar }: MeterProps) {
  if (part == null) return <span class="faint">{text ?? unknown}</span>;
  return (
    <span class="meter">
      <Bar parts={[[part, "guaranteed"]]} scale={1} {...bar} />
      <span>{text ?? percent(part)}</span>
    </span>
  );
}

/** What the marks of a picture mean: each class of swatch, with its words. */
export function Key({ marks }: { marks: Record<string, string | false> }) {
  return (
    <ul class="key">
      {Object.entries(marks).map(
        ([mark, words]) =>
          words && (
            <li key={mark}>
              <i class={`gpu ${mark}`} />
              {words}
            </li>
          ),
      )}
    </ul>
  );
}

interface StretchProps {
  from: number;
  until: number;
  /** The times at the two ends of the track. */
  within: [number, number];
  fill: Fill;
  title?: string;
}

/** A stretch of time, on a track of the class "timeline". */
export function Stretch({ from, until, within: [first, last], fill, title }: StretchProps) {
  const start = Math.max(from, first);
  const place = { left: width(start - first, last - first), width: width(Math.min(until, last) - start, last - first) };
  return <i class={fill} style={place} title={title} />;
}
