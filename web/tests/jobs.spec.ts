import { expect } from "@playwright/test";
import { expectAllInView, field, open, panel, rows, stat, test } from "./fixtures";
import { usualPolicy } from "./site";

test("jobs are found by an array's label, in any case, and by their holds", async ({ site, logIn }) => {
  await site.submit("nlp-member", "--gpus", "8", "--array", "1-4", "--name", "sweep[a]");
  await site.submit("nlp-member", "--gpus", "1", "--hold", "--name", "Übung");
  const page = await logIn("nlp-member");
  await open(page, "Jobs");
  await field(page, "State").selectOption("On hold");
  await expect(rows(page, "Jobs")).toHaveText([/Übung.*On hold/]);
  await field(page, "State").selectOption("Waiting");
  await expect(rows(page, "Jobs")).toHaveText([/1_4/, /1_3/, /1_2/]);
  for (const [view, table] of [
    ["Jobs", "Jobs"],
    ["Queue", "The queue"],
  ] as const) {
    await open(page, view);
    await page.getByRole("searchbox").fill("1_3");
    await expect(rows(page, table)).toHaveText([/1_3 sweep/]);
    await page.getByRole("searchbox").fill("übung");
    await expect(rows(page, table)).toHaveText([/5 Übung/]);
  }
});

test.describe(() => {
  test.use({ setup: { policy: usualPolicy.replace("reclaim_after: 1s", "reclaim_after: 10m") } });

  test("a promised start is rounded up", async ({ site, logIn }) => {
    await site.submit("vision-member", "--gpus", "8", "--checkpoints");
    await site.submit("nlp-member", "--gpus", "2");
    const page = await logIn("nlp-member");
    await open(page, "Queue");
    const why = JSON.parse(await site.allot(["why", "2", "--json"])) as { estimate: { start: number; bound: boolean } };
    expect(why.estimate.bound).toBe(true);
    const minutesIn = async (text: Promise<string | null>) => Number(/within (\d+)m/.exec((await text) ?? "")?.[1]);
    const left = () => (why.estimate.start - Date.now() / 1000) / 60;
    expect(await minutesIn(rows(page, "The queue").textContent())).toBeGreaterThanOrEqual(left());
    await page.goto(`${site.url}/#/jobs/2`);
    expect(await minutesIn(panel(page, "Why it waits").textContent())).toBeGreaterThanOrEqual(left());
    const clock = /starts by \d+ \w+, (\d\d:\d\d)/.exec((await panel(page, "Why it waits").textContent()) ?? "")?.[1];
    expect(clock).toBe(new Date(Math.ceil(why.estimate.start / 60) * 60_000).toISOString().slice(11, 16));
  });
});

test("output is live, behind a progress bar and across a restart", async ({ site, logIn, tolerate }) => {
  tolerate("no answer");
  const loop = [
    "import os, time",
    "print('loading the data')",
    "for step in range(40000): print(f'\\r{step:>60} of 39999', end='')",
    "print()",
    `while not os.path.exists('${site.path("go-on")}'): time.sleep(0.05)`,
    "print('after the restart')",
    "time.sleep(900)",
  ];
  await site.script("nlp-member", `/usr/bin/python3 ${site.write("loop.py", loop.join("\n"))}`);
  const page = await logIn("nlp-member");
  await page.goto(`${site.url}/#/jobs/1`);
  await expect(page.getByRole("log")).toHaveText(/loading the data\s+39999 of 39999\s*$/);

  await site.halt();
  await expect(panel(page, "Output").getByRole("alert")).toContainText("does not answer");
  site.write("go-on", "");
  await site.start();
  await expect(panel(page, "Output").getByRole("alert")).toHaveCount(0, { timeout: 10_000 });
  await expect(page.getByRole("log")).toHaveText(/loading the data\s+39999 of 39999\s+after the restart/);
});

test("the cluster has the free GPUs of the command, and the times of outages", async ({ site, logIn }) => {
  const page = await logIn();
  const day = `${new Date().getFullYear() + 2}-03-01`;
  await site.allot(["maintenance", "--from", `${day}T09:00`, "--for", "2h"]);
  await expect(page.getByRole("main")).toContainText(/Maintenance from 1 Mar \d+, 09:00 until 1 Mar \d+, 11:00/);
  await site.allot(["resume"]);
  await site.submit("nlp-member", "--gpus", "2", "--checkpoints");
  await site.allot(["drain"]);
  await expect(page.getByRole("main")).toContainText(/Draining since .* It will be empty by \d+ \w+, \d\d:\d\d/);
  const [node] = JSON.parse(await site.allot(["nodes", "--json"])) as { free: number }[];
  await expect(stat(page, "Free").locator("b")).toHaveText(String(node?.free));
  await expect(stat(page, "Free")).toContainText("on closed nodes");
  await page.getByRole("toolbar").getByRole("button").click();
  await expect(page.getByRole("dialog")).toContainText("Draining since");
  await expectAllInView(page);
});

test.describe(() => {
  const long = "a-very-long-name-".repeat(7);
  test.use({ setup: { policy: `${usualPolicy}  ${long}: {}\n` } });

  test("what matters stays in view, however long the names are", async ({ site, logIn }) => {
    for (const gpus of ["7", "8", "8"]) await site.submit("nlp-member", "--team", long, "--gpus", gpus, "--name", long);
    const page = await logIn();
    if (test.info().project.name === "desk") await page.setViewportSize({ width: 1024, height: 768 });
    for (const [view, table, matter] of [
      ["Jobs", "Jobs", "Waiting"],
      ["Queue", "The queue", /^There is no room|^It /],
      ["Teams", "Now", "16"],
      ["Bills", "Statement", /^\$/],
    ] as const) {
      await open(page, view);
      const cell = rows(page, table).getByText(matter).last();
      await cell.evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 300));
      await expect(cell).toBeInViewport({ ratio: 1 });
    }
    for (const view of ["Cluster", "Report", "Policy"]) await open(page, view);
    await page.goto(`${site.url}/#/jobs/1`);
    await expect(rows(page, "Runs")).toContainText(["Running"]);
    await expectAllInView(page);
  });
});
