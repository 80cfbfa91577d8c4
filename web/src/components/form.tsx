import type { ComponentChildren, TargetedSubmitEvent } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../format/errors";
import { sentence } from "../format/terms";
import { Notice } from "./states";

/** What is entered in a form. A field that is left empty is undefined, so the server's default applies. */
export class Entries {
  private readonly data: FormData;

  constructor(form: HTMLFormElement) {
    this.data = new FormData(form);
  }

  text(name: string): string | undefined {
    const value = this.data.get(name);
    return typeof value === "string" && value.trim() !== "" ? value.trim() : undefined;
  }

  texts<Name extends string>(...names: Name[]) {
    return Object.fromEntries(names.map((name) => [name, this.text(name)])) as Partial<Record<Name, string>>;
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : Number(text);
  }

  file(name: string): File | undefined {
    const value = this.data.get(name);
    return value instanceof File ? value : undefined;
  }
}

interface FormProps {
  action: string;
  send: (entries: Entries) => Promise<unknown>;
  onEdit?: () => void;
  danger?: boolean;
  otherActions?: ComponentChildren;
  children: ComponentChildren;
}

/** The server names a key, as in "gpu_memory: ...". The form names the field instead, and goes there. */
export function refusalIn(form: HTMLFormElement, error: unknown): string {
  const [, key = "", problem = ""] = /^(\w+): (.*)$/s.exec(error instanceof Error ? error.message : "") ?? [];
  const control = form.elements.namedItem(key) as HTMLInputElement | null;
  const label = control?.labels?.[0]?.textContent;
  if (!label) return messageOf(error);
  control.closest("details")?.setAttribute("open", "");
  control.setAttribute("aria-invalid", "true");
  control.addEventListener("input", () => control.removeAttribute("aria-invalid"), { once: true });
  control.focus();
  return sentence(`${label}: ${problem}`);
}

/** A refusal is shown beside the button, and all that was typed stays. */
export function Form({ action, send, onEdit, danger, otherActions, children }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  function submit(event: TargetedSubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setRefusal(undefined);
    const form = event.currentTarget;
    send(new Entries(form))
      .catch((error: unknown) => setRefusal(refusalIn(form, error)))
      .finally(() => setBusy(false));
  }
  return (
    <form class="form" onSubmit={submit} onInput={onEdit}>
      <div class="fields">{children}</div>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
      <div class="tools">
        {otherActions}
        <button type="submit" class={danger ? "danger" : "primary"} aria-disabled={busy}>
          {action}
        </button>
      </div>
    </form>
  );
}
