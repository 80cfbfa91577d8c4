import { expect } from "@playwright/test";
import { download, expectAllInView, field, open, panel, rows, stat, test, views } from "./fixtures";

const day = 86400;
const begins = 1_800_000_000;
const until = begins + 40 * day;

const cluster = `
nodes:
  - {name: h, count: 320, gpus: 8, model: H100, gpu_memory: 80GiB, pool: big}
  - {name: a, count: 24, gpus: 4, model: A100, gpu_memory: 40GiB, pool: small}
`;

const policy = `
prices: {default: 2.37}
teams:
  research:
    guarantee: [{gpus: 1280, pool: big}]
    teams: {nlp: {guarantee: [{gpus: 8, pool: big}]}, vision: {}}
  product: {}
`;

/** Some jobs that are long over, and 120 that still run. */
function jobs(): string {
  const teams = ["research/nlp", "research/vision", "product"];
  const job = (id: number, submit: number, length: number) =>
    [id, teams[id % 3], "ada", id % 10 === 0 ? "small" : "big", submit, 4, length].join();
  const over = Array.from({ length: 40 }, (_, place) => job(place + 1, begins + place * day, 20 * 3600));
  const running = Array.from({ length: 120 }, (_, place) => job(place + 41, until - 7200 + place, 9 * day));
  return ["id,team,user,pool,submit,gpus,duration", ...over, ...running].join("\n");
}

test.use({ setup: { policy, history: { cluster, jobs: jobs(), until } } });

test("a large cluster with a history", async ({ logIn }) => {
  const page = await logIn();

  await test.step("has a map of each pool, by team and by activity", async () => {
    await expect(page.getByRole("toolbar", { name: "Nodes of the pool big" }).getByRole("button")).toHaveCount(320);
    await expect(page.getByRole("toolbar", { name: "Nodes of the pool small" }).getByRole("button")).toHaveCount(24);
    await expect(stat(page, "Allocated")).toContainText("480 of 2,656 GPUs");
    await page.getByRole("radio", { name: "Activity" }).check();
    const map = page.locator(".map");
    const colours = new Set<string>();
    for (const mark of ["active-0", "active-2", "active-3", "free"]) {
      colours.add(
        await map
          .locator(`.${mark}`)
          .first()
          .evaluate((gpu) => getComputedStyle(gpu).backgroundColor),
      );
    }
    expect(colours.size).toBe(4);
    const idle = await map.locator(".idle").count();
    expect(idle).toBeGreaterThan(0);
    await expect(stat(page, "Idle").locator("b")).toHaveText(String(idle));
    await expect(map.locator(".idle:not(.active-0)")).toHaveCount(0);
    await map
      .getByRole("button")
      .filter({ has: page.locator(".idle") })
      .first()
      .click();
    await expect(rows(page, "GPUs").filter({ hasText: "Idle" })).not.toHaveCount(0);
    await expectAllInView(page);
    await page.keyboard.press("Escape");
  });

  await test.step("has every view", async () => {
    for (const view of views) await open(page, view);
  });

  await test.step("explains a total that borrows less than its rows", async () => {
    await open(page, "Report");
    await page.getByRole("radio", { name: "Guarantees and shares" }).check();
    await expect(panel(page, "Breakdown")).toContainText("Borrowed inside");
    await expectAllInView(page);
  });

  await test.step("has closed the month in which it began", async () => {
    await open(page, "Bills");
    await expect(stat(page, "Total so far")).toContainText("Open");
    const months = await field(page, "Month").locator("option").allTextContents();
    await field(page, "Month").selectOption(months.at(-1) ?? "");
    await expect(page.locator(".stats")).toContainText("Closed");
    expect((await download(page, "Statement CSV")).text).toContain("research/vision");
  });
});
