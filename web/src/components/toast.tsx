import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { refresh } from "../api/changes";
import { messageOf } from "../format/errors";
import type { Term } from "../format/terms";

const news = signal<Term>();

/** Says that a change was made, and shows its effects at once. */
export function announce(text: string) {
  news.value = [text, "good"];
  refresh();
}

export function warn(text: string) {
  news.value = [text, "bad"];
}

/** For an action with no form in which to show a refusal. */
export async function attempt(action: () => Promise<unknown>, done?: string) {
  try {
    await action();
    if (done) announce(done);
  } catch (error) {
    warn(messageOf(error));
  }
}

export function Toast() {
  const shown = news.value;
  useEffect(() => {
    const timer = setTimeout(() => (news.value = undefined), shown?.[1] === "bad" ? 15_000 : 5000);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast" role="status">
      {shown && <p class={`pulse ${shown[1]}`}>{shown[0]}</p>}
    </div>
  );
}
