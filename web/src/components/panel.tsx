import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { Tone } from "../format/terms";

interface PanelProps {
  title: ComponentChildren;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, note, tools, children }: PanelProps) {
  const id = useId();
  return (
    <section class="panel" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {note && <p class="muted">{note}</p>}
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

export const Stats = ({ children }: { children: ComponentChildren }) => <dl class="stats">{children}</dl>;

interface StatProps {
  label: string;
  value: string;
  unit?: string;
  note?: ComponentChildren;
  tone?: Tone;
}

export function Stat({ label, value, unit, note, tone }: StatProps) {
  return (
    <div class={tone}>
      <dt>{label}</dt>
      <dd>
        <b>{value}</b> {unit}
      </dd>
      <dd>{note}</dd>
    </div>
  );
}

/** Names and values. Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  const given = Object.entries(facts).filter(([, value]) => value != null && value !== false);
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Sentences({ sentences }: { sentences: string[] }) {
  return (
    <ul class="sentences">
      {sentences.map((text, place) => (
        <li key={place}>{text}</li>
      ))}
    </ul>
  );
}
