import { readFileSync } from "node:fs";
import { type BrowserContext, expect, type Locator, type Page, test as base } from "@playwright/test";
import { type Setup, Site, type User } from "./site";

interface Fixtures {
  setup: Setup;
  site: Site;
  /** What went wrong in any window: console errors, exceptions, alerts, and requests to others. It must stay empty. */
  faults: string[];
  /** Lets the browser report answers with these statuses, which the test provokes. */
  tolerate: (...statuses: (number | "no answer")[]) => void;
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
    const own = [`${site.url}/`, ...site.neighbours, `file://${site.path("replay.html")}`, "data:"];
    if (!own.some((start) => request.url().startsWith(start))) faults.push(`A request for ${request.url()}`);
  });
}

export const test = base.extend<Fixtures>({
  setup: [{}, { option: true }],
  async site({ setup }, use, info) {
    const site = new Site(setup);
    try {
      await site.start();
      await use(site);
    } finally {
      await info.attach("The server's log", { body: site.log });
      await site.stop();
    }
  },
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs off this pattern.
  async faults({}, use) {
    const faults: string[] = [];
    await use(faults);
    expect(faults).toEqual([]);
  },
  async tolerate({ faults }, use) {
    const marks: string[] = [];
    await use((...statuses) =>
      marks.push(...statuses.map((one) => (one === "no answer" ? "net::ERR" : `status of ${one}`))),
    );
    faults.splice(0, Infinity, ...faults.filter((fault) => !marks.some((mark) => fault.includes(mark))));
  },
  // Its windows close before the faults are sifted.
  async newWindow({ browser, site, faults, tolerate }, use) {
    tolerate();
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
      await logInTo(site, page, user);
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

export const views = "Cluster Teams Queue Jobs Requests Inventory Plans Report Bills Policy".split(" ");

export async function logInTo(site: Site, page: Page, user?: User) {
  await page.goto(site.url);
  await page.getByLabel("Token").fill(await site.token(user));
  await button(page, "Log in").click();
  await expect(title(page)).toHaveText("Cluster");
}

/** One of the figures at the top of a view. */
export const stat = (page: Page, label: string) =>
  page.locator(".stats > div").filter({ has: page.getByText(label, { exact: true }) });

/** What the browser has against sending a field. */
export const complaint = (control: Locator) => control.evaluate((input: HTMLInputElement) => input.validationMessage);

/** Goes there by the menu, and waits until all of it has come. */
export async function open(page: Page, view: string) {
  await page.getByRole("navigation").getByRole("link", { name: view }).click();
  await expect(title(page)).toHaveText(view);
  await expect(page.getByRole("progressbar")).toHaveCount(0);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expectAllInView(page);
}

/** Nothing is off to the side, and no row of a table takes a third of a phone's screen. */
export async function expectAllInView(page: Page) {
  const strays = () =>
    page.evaluate(() => {
      const wide = [document.documentElement, ...document.querySelectorAll(".table, dialog")].filter(
        (box) => box.scrollWidth > box.clientWidth + 1,
      );
      const tall = [...document.querySelectorAll("tr")].filter((row) => row.offsetHeight > 280);
      return [...wide, ...tall].map(({ tagName, textContent }) => `${tagName}: ${textContent.slice(0, 80)}`);
    });
  await expect.poll(strays).toEqual([]);
}

export async function download(page: Page, name: string) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, `Download ${name}`).click()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}
