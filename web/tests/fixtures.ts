import { readFileSync } from "node:fs";
import { type BrowserContext, expect, type Locator, type Page, test as base } from "@playwright/test";
import { Site, type User } from "./site";

interface Fixtures {
  site: Site;
  /** What went wrong in any window: console errors, exceptions, alerts, and requests to others. It must stay empty. */
  faults: string[];
  /** A window with a storage of its own. */
  newWindow: () => Promise<Page>;
  /** Likewise, logged in with a token of that user, or else with the administrator's. */
  logIn: (user?: User) => Promise<Page>;
}

function watch(context: BrowserContext, site: Site, faults: string[]) {
  context.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) faults.push(`${message.text()} (${message.location().url})`);
  });
  context.on("weberror", (thrown) => faults.push(String(thrown.error())));
  context.on("dialog", (dialog) => {
    faults.push(`An alert: ${dialog.message()}`);
    void dialog.dismiss();
  });
  context.on("request", (request) => {
    const own = [`${site.url}/`, `file://${site.path("replay.html")}`, "data:"];
    if (!own.some((start) => request.url().startsWith(start))) faults.push(`A request for ${request.url()}`);
  });
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs off this pattern.
  async site({}, use, info) {
    const site = new Site();
    try {
      await site.start();
      await use(site);
    } finally {
      await info.attach("The server's log", { body: site.log });
      await site.stop();
    }
  },
  // eslint-disable-next-line no-empty-pattern -- Likewise.
  async faults({}, use) {
    const faults: string[] = [];
    await use(faults);
    expect(faults).toEqual([]);
  },
  async newWindow({ browser, site, faults }, use) {
    const contexts: BrowserContext[] = [];
    await use(async () => {
      const context = await browser.newContext();
      contexts.push(context);
      watch(context, site, faults);
      return context.newPage();
    });
    for (const context of contexts) await context.close();
  },
  async logIn({ site, newWindow }, use) {
    await use(async (user) => {
      const page = await newWindow();
      await page.goto(site.url);
      await page.getByLabel("Token").fill(await site.token(user));
      await button(page, "Log in").click();
      await expect(title(page)).toHaveText("Cluster");
      return page;
    });
  },
});

type Place = Page | Locator;

export const button = (place: Place, name: string) => place.getByRole("button", { name, exact: true });
export const field = (place: Place, label: string) => place.getByLabel(label, { exact: true });
export const link = (place: Place, name: string) => place.getByRole("link", { name, exact: true });
export const panel = (place: Place, name: string) => place.getByRole("region", { name, exact: true });
export const rows = (place: Place, name: string) => place.getByRole("table", { name, exact: true }).locator("tbody tr");
export const title = (page: Page) => page.getByRole("heading", { level: 1 });
export const jobState = (page: Page) => page.locator(".view-title .badge");

export const views = "Cluster Teams Line Jobs Requests Inventory Plans Report Bills Policy".split(" ");

/** Goes there by the menu, and waits until all of it has come. */
export async function open(page: Page, view: string) {
  await page.getByRole("navigation").getByRole("link", { name: view }).click();
  await expect(title(page)).toHaveText(view);
  await expect(page.getByRole("progressbar")).toHaveCount(0);
  await expect(page.getByRole("alert")).toHaveCount(0);
}

export async function download(page: Page, name: string) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, `Download ${name}`).click()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}
