import { expect } from "@playwright/test";
import { button, expectAllInView, field, jobState, link, open, panel, rows, stat, test, title } from "./fixtures";

test.use({
  setup: {
    policy: `
contract: {reclaim_after: 1s, grace: 1s, max_loss: 1s}
prices: {default: 3600}
teams:
  nlp: {members: [nlp-member]}
  vision: {guarantee: 4, members: [vision-member]}
  closed: {guarantee: 2, lend: {gpus: 0}, members: [nobody]}
`,
  },
});

test("a job that does not save is protected, until it reports a save", async ({ site, logIn }) => {
  const page = await logIn("nlp-member");
  await link(page, "Submit a job").click();
  await expect(page.getByRole("checkbox", { name: /saves a checkpoint/ })).not.toBeChecked();
  await field(page, "Command").fill("exec sleep 900");
  await field(page, "GPUs").fill("6");
  await button(page, "Submit").click();
  await expect(jobState(page)).toHaveText("Running");
  const cost = panel(page, "What preemption would cost");
  await expect(async () => {
    await page.reload();
    await expect(cost).toContainText("Protected", { timeout: 1500 });
  }).toPass();
  await expect(cost).toContainText("None in this run");
  await expect(cost).not.toContainText("--");
  await expectAllInView(page);

  await site.submit("nlp-member", "--gpus", "2");
  await open(page, "Queue");
  await expect(rows(page, "The queue")).toContainText(["Not lent"]);
  await site.allot(["cancel", "2"]);
  await site.submit("vision-member", "--gpus", "4");
  await expect(rows(page, "The queue")).toContainText(["Unsaved work"]);
  await site.allot(["drain"]);
  await open(page, "Cluster");
  await expect(page.getByRole("main")).toContainText("It will be empty once its runs have saved or ended");
  await open(page, "Policy");
  await expect(panel(page, "For everyone")).toContainText("No preemption destroys more than 1s of a run's work");
  await expect(rows(page, "Each team's rules")).toContainText(["may have to wait for a protected run", "lends none"]);

  await site.allot(["cancel", "3"]);
  await site.allot(["resume"]);
  await site.allot(["saved", "1"], "nlp-member");
  await page.goto(`${site.url}/#/jobs/1`);
  await expect(cost).toContainText(/Last save\d+s ago/);
});

test("what a job declares is sent, and the work that it loses is shown", async ({ site, logIn }) => {
  const page = await logIn("nlp-member");
  async function submit(declare: () => Promise<void>) {
    await open(page, "Jobs");
    await link(page, "Submit a job").click();
    await field(page, "Command").fill("exec sleep 900");
    await page.getByText("More options").click();
    await declare();
    await button(page, "Submit").click();
    await expect(jobState(page)).toHaveText("Running");
  }
  const cost = panel(page, "What preemption would cost");
  await submit(async () => {
    await field(page, "GPUs").fill("5");
    await field(page, "Checkpoint folder").fill("/tmp/allot-no-such-folder");
    await field(page, "Work it may lose").fill("1h");
  });
  await expect(cost).toContainText(/To \/tmp\/allot-no-such-folder.*It may lose1h/);
  await submit(() => page.getByRole("checkbox", { name: /saves a checkpoint/ }).check());
  await expect(cost).toContainText("When it is told to stop");

  await site.submit("vision-member", "--gpus", "4");
  await page.goto(`${site.url}/#/jobs/1`);
  await expect(panel(page, "Runs")).toContainText("Lost work");
  const manager = await logIn();
  await open(manager, "Report");
  await expect(stat(manager, "Lost work").locator("b")).toHaveText(/^[1-9]\d*%$/);
  await expect(stat(manager, "Late guarantees")).toContainText("of 1 job within a guarantee");
  await open(manager, "Bills");
  await expect(stat(manager, "Lost work")).toContainText("Billed, but destroyed");
});

test("a replay begins with its conclusion, and has both extremes", async ({ site, newWindow }) => {
  const jobs = "id,team,submit,gpus,duration\nlong,nlp,0,6,3h\nowner,vision,3600,4,30m\nlast,vision,18000,1,1m\n";
  await site.allot([
    ...["simulate", "--compare", "--policy", site.path("policy.yaml"), "--html", site.path("replay.html")],
    ...["--cluster", site.write("cluster.yaml", "nodes: [{name: n, gpus: 8}]"), "--jobs", site.write("jobs.csv", jobs)],
  ]);
  const page = await newWindow();
  await page.goto(`file://${site.path("replay.html")}`);
  await expect(title(page)).toBeVisible();
  const conclusion = page.getByText(/^If no job saves unless it says so, allot's mean delay is 40m/);
  await expect(conclusion).toBeInViewport({ ratio: 1 });
  await expect(conclusion).toContainText("late for 1 of 2 jobs within a guarantee. If all save");
  await expect(rows(page, "Strategies")).toContainText(["allot, if all save", "allot, if none saves"]);
  await expectAllInView(page);
});
