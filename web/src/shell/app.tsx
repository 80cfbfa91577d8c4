import { signal } from "@preact/signals";
import { Notice } from "../parts/states";
import { warn } from "../parts/toast";
import { NoAnswer, session, whyLoggedOut } from "../server/api";
import { pause } from "../server/changes";
import { findSession, logIn } from "../server/session";
import { messageOf } from "../words/errors";
import { Login } from "./login";
import { replaceAddress, route } from "./route";
import { Workspace } from "./workspace";

const silence = signal<string>();

/** A server that does not answer has logged nobody out, so it is asked again. */
async function untilAnswered(ask: () => Promise<void>): Promise<void> {
  for (;;) {
    try {
      await ask();
      return;
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      silence.value = messageOf(error);
      await pause(1500);
    }
  }
}

/** Finds out who the caller is. A login link's code is used once, and leaves the address at once. */
export async function enter() {
  const { view, query } = route.peek();
  const code = view === "login" ? query.code : undefined;
  if (view === "login") replaceAddress("#/");
  try {
    await untilAnswered(code ? () => logIn(code) : findSession);
  } catch (refusal) {
    // A link that is refused leaves the session that there was.
    await untilAnswered(findSession).catch(() => (session.value = null));
    const user = session.peek()?.user;
    if (user) warn(`${messageOf(refusal)} You are still logged in as ${user}.`);
    else whyLoggedOut.value = messageOf(refusal);
  }
}

export function App() {
  if (session.value) return <Workspace key={session.value.user} />;
  if (session.value === null) return <Login />;
  return <main>{silence.value && <Notice tone="bad">{silence.value} Trying again…</Notice>}</main>;
}
