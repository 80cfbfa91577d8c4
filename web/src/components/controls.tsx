import { useEffect, useId, useRef, useState } from "preact/hooks";
import { saveFile } from "../api/client";
import { Icon } from "./icon";
import { attempt } from "./toast";

interface ChooserProps<Key extends string> {
  label: string;
  /** Each key with its words. */
  options: readonly (readonly [Key, string])[];
  value: Key;
  choose: (key: Key) => void;
}

/** A few choices side by side. They are radio buttons, so the arrow keys move between them. */
export function Segments<Key extends string>({ label, options, value, choose }: ChooserProps<Key>) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {options.map(([key, words]) => (
        <label key={key}>
          <input type="radio" name={name} checked={key === value} onChange={() => choose(key)} />
          {words}
        </label>
      ))}
    </div>
  );
}

export function Menu<Key extends string>({ label, options, value, choose }: ChooserProps<Key>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => choose(event.currentTarget.value as Key)}>
      {options.map(([key, words]) => (
        <option key={key} value={key}>
          {words}
        </option>
      ))}
    </select>
  );
}

/** The options of a filter: everything, or one of the names. */
export const allOr = (all: string, names: string[]) => [["", all] as const, ...names.map((n) => [n, n] as const)];

/** The key in the address if it is one of the options, and otherwise the fallback. */
export const oneOf = <Key extends string>(
  options: Record<Key, unknown>,
  key: string | undefined,
  fallback: NoInfer<Key>,
) => (key !== undefined && Object.hasOwn(options, key) ? (key as Key) : fallback);

export const optionsOf = <Key extends string>(words: Record<Key, string>) => Object.entries(words) as [Key, string][];

/** It searches once the typing pauses. */
export function Search({ label, value, search }: { label: string; value: string; search: (text: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  function type(text: string) {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => search(text.trim()), 200);
  }
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      onInput={(e) => type(e.currentTarget.value)}
    />
  );
}

export function Download({ ask, children }: { ask: () => Parameters<typeof saveFile>[0]; children: string }) {
  const [busy, setBusy] = useState(false);
  async function save() {
    setBusy(true);
    await attempt(() => saveFile(ask()));
    setBusy(false);
  }
  return (
    <button type="button" aria-disabled={busy} onClick={() => busy || void save()}>
      <Icon name="download" />
      <span class="unseen">Download </span>
      {children}
    </button>
  );
}
