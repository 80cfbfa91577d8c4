import { batch, signal } from "@preact/signals";
import { now } from "../format/time";
import { answer, api } from "./client";

/** Rises whenever what the dashboard shows may be out of date. */
export const revision = signal(0);
export const connected = signal(true);

let ownChange = 0;

/** After a change that was made in this tab, whose effects every view should show at once. */
export function refresh() {
  ownChange = revision.peek() + 1;
  revision.value = ownChange;
}

export const changedHereSince = (earlier: number) => ownChange > earlier;

/** Readings and the passing of time are not changes, so the dashboard also refreshes after a wait in which nothing came. */
const longestWaitSeconds = 15;
/** What the server gets beyond the wait, before it counts as silent. */
const patienceSeconds = 10;
const leastGapMs = 1500;

export const pause = (ms: number) => new Promise((resume) => setTimeout(resume, ms));

/** A hidden tab asks for nothing: a browser has only six connections to a server, for all its tabs. */
export async function untilVisible() {
  while (document.hidden) {
    await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}

/** Nothing if no answer comes in time: a server that is stopped or cut off closes no connection. */
async function nextChange(after?: number) {
  const query = after === undefined ? {} : { after, wait: longestWaitSeconds };
  const asking = new AbortController();
  const timer = setTimeout(() => asking.abort(), ((query.wait ?? 0) + patienceSeconds) * 1000);
  const call = api.GET("/api/v1/changes", { params: { query }, signal: asking.signal });
  const news = await answer(call).catch(() => undefined);
  clearTimeout(timer);
  return news;
}

/** Keeps the clock and the revision up to date, until it is aborted. */
export async function followChanges(signal: AbortSignal) {
  const aborted = () => signal.aborted;
  let after: number | undefined;
  while (!aborted()) {
    const news = await nextChange(after);
    if (aborted()) return;
    batch(() => {
      connected.value = news !== undefined;
      if (!news) return;
      now.value = news.time;
      revision.value += 1;
    });
    after = news?.version;
    await pause(leastGapMs);
    await untilVisible();
  }
}
