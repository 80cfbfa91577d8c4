import { signal } from "@preact/signals";
import { pause } from "../api/changes";
import { NoAnswer, session, whyLoggedOut } from "../api/client";
import { findSession, logIn } from "../api/session";
import { Notice } from "../components/states";
import { warn } from "../components/toast";
import { messageOf } from "../format/errors";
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
