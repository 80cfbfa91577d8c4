import { expect } from "@playwright/test";
import { button, download, field, jobState, link, open, panel, rows, test, title, views } from "./fixtures";

test("a job waits, gets an exception, starts, and is billed", async ({ site, logIn }) => {
  await site.submit("vision-member", "--gpus", "8");
  const member = await logIn("nlp-member");

  await test.step("submit, and read why it waits", async () => {
    await link(member, "Submit a job").click();
    await field(member, "Command").fill("echo working on $CUDA_VISIBLE_DEVICES; exec sleep 900");
    await field(member, "GPUs").fill("4");
    await field(member, "Name").fill("rebuttal");
    // That is so once the borrowing run is a second old.
    await expect(async () => {
      await button(member, "Check").click();
      const answer = panel(member, "When would it start?");
      await expect(answer).toContainText("With 2 GPUs it would start now", { timeout: 2000 });
    }).toPass({ timeout: 60_000 });
    await button(member, "Submit").click();
    await expect(title(member)).toHaveText("2 rebuttal");
    await expect(jobState(member)).toHaveText("Waiting");
    await expect(panel(member, "Why it waits")).toContainText("It waits because there is no room");
  });

  await test.step("ask for an exception", async () => {
    await button(member, "Ask for an exception").click();
    await field(member, "GPUs").fill("2");
    await field(member, "Reason").fill("It is due on Friday");
    await button(member, "Send request").click();
    await expect(panel(member, "Why it waits")).toContainText("Request 1 is pending");
    await expect(jobState(member)).toHaveText("Waiting");
  });

  const manager = await logIn("research-manager");
  await test.step("approve it", async () => {
    await expect(manager.getByRole("navigation")).toContainText("1 to decide");
    await open(manager, "Queue");
    await expect(rows(manager, "The queue")).toHaveText([/rebuttal.*No room/]);
    await open(manager, "Requests");
    await expect(panel(manager, "For you to decide")).toContainText("It is due on Friday");
    await button(manager, "Approve").click();
    await expect(manager.getByRole("radio", { checked: true })).toHaveValue("research");
    await button(manager.getByRole("dialog"), "Approve").click();
    await expect(panel(manager, "Granted")).toContainText("Approved by research-manager");
  });

  await test.step("see it start, with no reload", async () => {
    await expect(jobState(member)).toHaveText("Running");
    await expect(member.getByRole("log")).toContainText("working on");
    await expect(panel(member, "Its GPUs now")).toContainText("Their activity is unknown");
    await open(manager, "Policy");
    await expect(rows(manager, "Each team's rules").nth(1)).toContainText("It is guaranteed 2 GPUs.");
    await expect(panel(manager, "Exceptions that have been granted")).toContainText("2 more GPUs of guarantee");
  });

  await test.step("cancel it, and download the bill", async () => {
    await button(member, "Cancel job").click();
    await button(member, "Cancel it").click();
    await expect(jobState(member)).toHaveText("Cancelled");
    await open(member, "Bills");
    const { name, text } = await download(member, "Statement CSV");
    expect(name).toMatch(/\d{4}-\d\d.*\.csv$/);
    expect(text.trim()).toBe(await site.allot(["bill", "--lines", "--csv"], "nlp-member"));
    const [header = [], ...lines] = text
      .trim()
      .split(/\r?\n/)
      .map((line) => line.split(","));
    const cells = (column: string) => lines.map((line) => line[header.indexOf(column)]);
    expect(cells("name")).toEqual(["rebuttal"]);
    const cost = Number(cells("cost")[0]);
    expect(cost).toBeGreaterThan(0);
    await expect(rows(member, "Statement")).toContainText([
      cost.toLocaleString("en", { style: "currency", currency: "USD" }),
    ]);
  });

  await test.step("every view can be drawn, in the dark too", async () => {
    await button(manager, "Switch to the dark theme").click();
    await expect(manager.locator("html")).toHaveCSS("color-scheme", "dark");
    for (const view of views) await open(manager, view);
  });
});

test("needs are stated, imported and removed, and a refusal keeps the form", async ({ site, logIn, faults }) => {
  const member = await logIn("nlp-member");
  await open(member, "Inventory");
  await button(member, "State a need").click();
  await field(member, "Project").fill("parser");
  await field(member, "GPU-hours").fill("100");
  await field(member, "Deadline").fill(`${new Date().getFullYear() + 2}-01-01T09:00`);
  await field(member, "GPU memory").fill("plenty");
  await button(member, "State it").click();
  await expect(member.getByRole("alert")).toContainText("plenty");
  await expect.poll(() => faults).toEqual([expect.stringContaining("status of 400")]);
  faults.pop();
  await field(member, "GPU memory").clear();
  await button(member, "State it").click();
  await expect(rows(member, "Needs")).toHaveText([/parser.*Fits/]);

  const deadline = new Date(Date.now() + 30 * 86_400_000).toISOString().slice(0, 10);
  await button(member, "Import a CSV file").click();
  const file = `project,team,gpu_hours,concurrency,deadline\ngiant,research/nlp,500,64,${deadline}\n`;
  await field(member, "File").setInputFiles(site.write("needs.csv", file));
  await button(member, "Import").click();
  await expect(rows(member, "Needs")).toHaveText([/giant.*Too wide/, /parser.*Fits/]);
  await button(rows(member, "Needs").first(), "Remove").click();
  await button(member, "Remove it").click();
  await expect(rows(member, "Needs")).toHaveText([/parser/]);
});

test("10,000 waiting jobs are paged and searched", async ({ site, logIn }) => {
  await site.submit("vision-member", "--gpus", "8");
  await site.submit("nlp-member", "--gpus", "8", "--array", "1-9999", "--name", "sweep");
  await site.submit("nlp-member", "--gpus", "8", "--name", "needle");
  const member = await logIn("nlp-member");
  for (const [view, table, total] of [
    ["Queue", "The queue", "10,000"],
    ["Jobs", "Jobs", "10,001"],
  ] as const) {
    await open(member, view);
    await expect(rows(member, table)).toHaveCount(50);
    await button(member, "Next").click();
    await expect(member.getByText(`51 to 100 of ${total}`)).toBeVisible();
    await member.getByRole("searchbox").fill("needle");
    await expect(rows(member, table)).toHaveText([/10001 needle/]);
  }
});

test("a replay's file has its charts and its bill", async ({ site, newWindow }) => {
  const jobs =
    "id,team,submit,gpus,duration\nwide,research/nlp,0,4,1h\nsmall,research/vision,60,1,30m\nlast,research/nlp,7200,1,1m\n";
  await site.allot([
    ...["simulate", "--compare", "--policy", site.path("policy.yaml"), "--html", site.path("replay.html")],
    ...["--cluster", site.write("cluster.yaml", "nodes: [{name: n, gpus: 8}]"), "--jobs", site.write("jobs.csv", jobs)],
  ]);
  const page = await newWindow();
  await page.goto(`file://${site.path("replay.html")}`);
  await expect(panel(page, "GPUs allocated").locator("canvas")).toBeVisible();
  await expect(rows(page, "Strategies")).toContainText(["One queue", "allot"]);
  await expect(rows(page, "Cost by team")).toContainText(["$16,200.00", "$14,400.00", "$1,800.00"]);
});
