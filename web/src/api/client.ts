import { signal } from "@preact/signals";
import createClient from "openapi-fetch";
import type { paths } from "../../generated/api";
import { zone } from "../format/time";
import type { Schema } from "./schemas";

/** Undefined until the server has been asked, and null when it wants a login. */
export const session = signal<Schema<"Session"> | null>();

/** Why there is no session, if there was to be one. */
export const whyLoggedOut = signal<string>();

// A proxy may serve the dashboard under a path, and several servers under one origin.
const home = new URL(".", location.href);

/** The session's key is no cookie, since that would go to every port of the host. Local storage does not. */
export const keyInStorage = `allot.key${home.pathname.slice(0, -1)}`;

export const api = createClient<paths, "application/json">({ baseUrl: home.href });

/** A failure that is not the server's word on the request, so that asking again may succeed. */
export class NoAnswer extends Error {}

async function endSession(request: Request, refusal: Response) {
  const key = localStorage.getItem(keyInStorage);
  // The refusal of a login, or of an earlier key, says nothing of the present session.
  if (!session.peek() || request.headers.has("Authorization") || request.headers.get("Allot-Page") !== key) return;
  const { error } = (await refusal.json().catch(() => ({}))) as Partial<Schema<"Error">>;
  whyLoggedOut.value = key && error ? error : "you have been logged out";
  localStorage.removeItem(keyInStorage);
  session.value = null;
}

api.use({
  onRequest({ request }) {
    const key = localStorage.getItem(keyInStorage);
    if (key) request.headers.set("Allot-Page", key);
    if (request.method !== "GET") request.headers.set("Content-Type", "application/json");
  },
  async onResponse({ request, response }) {
    if (response.status === 401) await endSession(request, response.clone());
    zone.value = response.headers.get("Allot-Timezone") ?? zone.peek();
  },
  onError: () => new NoAnswer("The server does not answer."),
});

interface Reply<Answer> {
  data?: Answer;
  error?: Partial<Schema<"Error">>;
  response: Response;
}

/** The answer to a call. A refusal is thrown, in the server's own words. */
export async function answer<Answer>(call: Promise<Reply<Answer>>): Promise<Answer> {
  const { data, error, response } = await call;
  if (data !== undefined) return data;
  const message = error?.error ?? `the server does not answer: the status is ${response.status}`;
  throw response.status >= 500 ? new NoAnswer(message) : new Error(message);
}

/** Every page of a list. */
export async function allPages<Page extends { next_after: number | null }>(
  page: (after?: number) => Promise<Reply<Page>>,
): Promise<Page[]> {
  const pages = [await answer(page())];
  for (let after; (after = pages.at(-1)?.next_after) != null;) pages.push(await answer(page(after)));
  return pages;
}

function nameOfFile({ headers }: Response): string {
  const disposition = headers.get("Content-Disposition") ?? "";
  const encoded = /filename\*=UTF-8''([^;]+)/.exec(disposition)?.[1];
  return encoded ? decodeURIComponent(encoded) : (/filename="([^"]+)"/.exec(disposition)?.[1] ?? "");
}

/** Saves the answer as a file. A plain link would not do, since it cannot carry the session's key. */
export async function saveFile(call: Promise<Reply<Blob>>) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await answer(call));
  link.download = nameOfFile((await call).response);
  link.click();
  // The browser reads it in its own time.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
