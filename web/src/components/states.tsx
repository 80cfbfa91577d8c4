import type { ComponentChildren } from "preact";
import type { Loading } from "../api/loading";
import type { Term, Tone } from "../format/terms";

export const Badge = ({ term: [words, tone] }: { term: Term }) => <span class={`badge ${tone}`}>{words}</span>;

export function Notice({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {children}
    </div>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  if (notes.length === 0) return null;
  return (
    <Notice>
      <div>
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
      </div>
    </Notice>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

interface LoadedProps<Value> {
  from: Loading<Value>;
  children: (value: Value) => ComponentChildren;
}

/** What has been loaded, or else that it is on its way, or why it did not come. */
export function Loaded<Value>({ from: { value, error, stale }, children }: LoadedProps<Value>) {
  if (value === undefined && !error)
    return <div key="loading" class="loading" role="progressbar" aria-label="Loading" />;
  return (
    <div class="stack" aria-busy={stale}>
      {error && <Notice tone="bad">{error}</Notice>}
      {value !== undefined && children(value)}
    </div>
  );
}
