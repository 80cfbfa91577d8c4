import type { ComponentChildren, ComponentProps } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Entries, Form } from "./form";
import { Icon } from "./icon";
import { announce } from "./toast";

interface DialogProps {
  title: string;
  wide?: boolean;
  close: () => void;
  children: ComponentChildren;
}

/** It is open for as long as it is drawn, and then gives the focus back. */
export function Dialog({ title, wide, close, children }: DialogProps) {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input:enabled, select")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} class={wide ? "wide" : undefined} aria-labelledby={id} onClose={close}>
      <header>
        <h2 id={id}>{title}</h2>
        <button type="button" class="quiet square" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
      </header>
      {children}
    </dialog>
  );
}

interface ActionProps extends Omit<ComponentProps<typeof Form>, "send"> {
  button: ComponentChildren;
  primary?: boolean;
  title: string;
  onOpen?: () => void;
  /** Makes the change, and returns what to announce. */
  send: (entries: Entries) => Promise<string>;
}

/** A button that opens a form in a dialog. */
export function Action({ button, primary, title, onOpen, send, ...form }: ActionProps) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  function show() {
    onOpen?.();
    setOpen(true);
  }
  async function sendAndClose(entries: Entries) {
    announce(await send(entries));
    close();
  }
  const back = (
    <button type="button" onClick={close}>
      Back
    </button>
  );
  return (
    <>
      <button type="button" class={primary ? "primary" : undefined} onClick={show}>
        {button}
      </button>
      {open && (
        <Dialog title={title} close={close}>
          <Form {...form} send={sendAndClose} otherActions={back} />
        </Dialog>
      )}
    </>
  );
}
