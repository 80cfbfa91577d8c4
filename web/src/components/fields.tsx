import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { duration } from "../format/numbers";
import { secondsOf } from "../format/time";

interface LabelProps {
  label: string;
  hint?: string;
  wide?: boolean;
}

interface ControlProps {
  id: string;
  "aria-describedby"?: string;
}

function Labelled({ label, hint, wide, control }: LabelProps & { control: (own: ControlProps) => ComponentChildren }) {
  const id = useId();
  return (
    <div class={wide ? "field wide" : "field"}>
      <label for={id}>{label}</label>
      {control({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface FieldProps extends LabelProps {
  name: string;
  type?: "text" | "number" | "password" | "datetime-local" | "file";
  required?: boolean;
  placeholder?: string;
  defaultValue?: string;
  autocomplete?: string;
  accept?: string;
  min?: number;
  step?: "any";
  /** Hears what is typed, and may return a complaint that keeps the form from being sent. */
  onText?: (text: string) => unknown;
}

/** To a browser, spaces are enough for a field that is required. */
function check(control: HTMLInputElement | HTMLTextAreaElement, onText?: FieldProps["onText"]) {
  const text = control.value.trim();
  const complaint = onText?.(text);
  const isBlank = control.required && text === "";
  control.setCustomValidity(typeof complaint === "string" ? complaint : isBlank ? "Fill this in." : "");
}

export function Field({ label, hint, wide, type = "text", onText, ...input }: FieldProps) {
  // The types of an input are a union over its `type`, which takes no union in turn.
  const control = (own: ControlProps) => (
    <input
      autocomplete="off"
      {...own}
      {...input}
      type={type as "text"}
      onInput={(event) => check(event.currentTarget, onText)}
    />
  );
  return <Labelled {...{ label, hint, wide, control }} />;
}

export function CodeField({ label, hint, ...area }: LabelProps & { name: string; placeholder: string }) {
  const control = (own: ControlProps) => (
    <textarea rows={3} spellcheck={false} required {...own} {...area} onInput={(event) => check(event.currentTarget)} />
  );
  return <Labelled wide {...{ label, hint, control }} />;
}

interface ChoiceProps extends LabelProps {
  name: string;
  options: readonly string[];
  initial?: string;
  onChoose?: (option: string) => void;
}

export function ChoiceField({ label, hint, wide, name, options, initial, onChoose }: ChoiceProps) {
  const control = (own: ControlProps) => (
    <select name={name} required onChange={(event) => onChoose?.(event.currentTarget.value)} {...own}>
      {options.map((option) => (
        <option key={option} value={option} selected={option === initial}>
          {option}
        </option>
      ))}
    </select>
  );
  return <Labelled {...{ label, hint, wide, control }} />;
}

interface DurationProps extends Omit<FieldProps, "onText"> {
  /** Says when something of that length would end. */
  end?: (seconds: number) => string;
}

/** To the server a bare number is seconds, which nobody means here. */
export function DurationField({ hint, end, ...field }: DurationProps) {
  const [text, setText] = useState(field.defaultValue ?? "");
  const lacksUnit = (length: string) =>
    /^[\d.,]+$/.test(length) && Number(length) !== 0 && `Add a unit, such as ${length}m, ${length}h or ${length}d.`;
  function read(typed: string) {
    setText(typed);
    return lacksUnit(typed);
  }
  const seconds = secondsOf(text);
  const reading = seconds === undefined ? hint : (end?.(seconds) ?? `That is ${duration(seconds)}.`);
  return <Field {...field} hint={lacksUnit(text) || reading} onText={read} />;
}

export function TickField({ label, hint, name }: LabelProps & { name: string }) {
  const id = useId();
  return (
    <div class="field wide">
      <label class="check">
        <input type="checkbox" name={name} aria-describedby={id} />
        {label}
      </label>
      <small id={id}>{hint}</small>
    </div>
  );
}

/** A question with no default answer. */
export function OptionsField({
  label,
  name,
  options,
}: {
  label: string;
  name: string;
  options: Record<string, string>;
}) {
  return (
    <fieldset class="wide">
      <legend>{label}</legend>
      {Object.entries(options).map(([value, words]) => (
        <label key={value} class="option">
          <input type="radio" name={name} value={value} required />
          {words}
        </label>
      ))}
    </fieldset>
  );
}
