import { answer, api, keyInStorage, session, whyLoggedOut } from "./client";

export async function findSession() {
  const found = await answer(api.GET("/api/v1/session"));
  if (found.user === null) localStorage.removeItem(keyInStorage);
  whyLoggedOut.value = found.reason;
  session.value = found.user === null ? null : found;
}

/** The secret is a token, or the code of a login link. */
export async function logIn(secret: string) {
  if (!/^[!-~]+$/.test(secret)) throw new Error("That is not a token: a token is one word, with no spaces.");
  const { key, ...begun } = await answer(
    api.POST("/api/v1/session", { headers: { Authorization: `Bearer ${secret}` } }),
  );
  if (key) localStorage.setItem(keyInStorage, key);
  session.value = begun;
}

export async function logOut() {
  await answer(api.DELETE("/api/v1/session"));
  localStorage.removeItem(keyInStorage);
  whyLoggedOut.value = undefined;
  session.value = null;
}
