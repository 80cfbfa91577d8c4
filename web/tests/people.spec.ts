import { expect, type Page } from "@playwright/test";
import { button, download, field, jobState, link, open, panel, rows, test } from "./fixtures";

test("a login link works once, and logging out lasts", async ({ site, newWindow, tolerate }) => {
  // The used link is refused, and so may be a request that was under way at the logout.
  tolerate(401);
  const address = await site.allot(["page"], "nlp-member");
  const first = await newWindow();
  await first.goto(address);
  await expect(first.getByRole("complementary")).toContainText("nlp-member");
  expect(first.url()).not.toContain("code");
  await first.reload();
  await button(first, "Log out").click();
  await expect(field(first, "Token")).toBeVisible();
  await first.reload();
  await expect(field(first, "Token")).toBeVisible();

  const second = await newWindow();
  await second.goto(address);
  await expect(second.getByRole("alert")).toContainText("This link has been used");
  await expect(field(second, "Token")).toBeVisible();
});

test("users' text stays text, in the dashboard and in a spreadsheet", async ({ site, logIn }) => {
  const text = '=1+<img src="x" onerror="alert(1)"><marquee>';
  const member = await logIn("nlp-member");
  async function shows(...places: string[]) {
    for (const place of places) await expect(panel(member, place)).toContainText(text);
    await expect(member.getByRole("main")).toContainText(text);
    await expect(member.locator("img, marquee")).toHaveCount(0);
  }
  const flags = ["--gpus", "1", "--name", text, "--project", text];
  await site.allot(["submit", ...flags, "--", "sh", "-c", `echo '${text}'; exec sleep 900`], "nlp-member");
  await site.submit("nlp-member", "--hold", ...flags);
  await site.allot(["request", "ask", "guarantee", "--gpus", "1", "--for", "1d", "--reason", text], "nlp-member");
  await site.allot(["inventory", "add", "--project", text, "--gpu-hours", "1", "--deadline", "+9d"], "nlp-member");
  await shows("GPUs by node");
  await rows(member, "Running jobs").getByRole("link").first().click();
  await shows("Details", "Output");
  for (const view of ["Queue", "Jobs", "Requests", "Inventory", "Bills"]) {
    await open(member, view);
    await shows();
  }
  const cell = `"'${text.replaceAll('"', '""')}"`;
  expect((await download(member, "Statement CSV")).text).toContain(cell);
  await open(member, "Report");
  await field(member, "Group").selectOption("project");
  await shows("Breakdown");
  expect((await download(member, "CSV")).text).toContain(cell);
});

test("each role is offered only what it may do and see", async ({ site, logIn }) => {
  await site.submit("vision-member", "--gpus", "1");
  await site.submit("nlp-member", "--gpus", "1");
  await site.allot(["request", "ask", "guarantee", "--gpus", "1", "--for", "1d", "--reason", "Mine"], "nlp-member");
  const both = ["research", "nlp", "vision"];
  const roles = [
    { user: "nlp-member", submits: 1, cancels: 0, reads: 0, decides: ["Withdraw"], billed: ["nlp"] },
    { user: "vision-member", submits: 1, cancels: 1, reads: 1, decides: [], billed: ["vision"] },
    { user: "research-manager", submits: 1, cancels: 1, reads: 0, decides: ["Deny", "Approve"], billed: both },
    { user: "accountant", submits: 0, cancels: 0, reads: 0, decides: [], billed: both },
  ] as const;
  /** As the dashboard would send it, had it offered the button. */
  const statusOf = (page: Page, route: string) =>
    page
      .evaluate(() => localStorage.getItem("allot.key") ?? "")
      .then(async (key) => {
        const sent = page.request.post(`${site.url}/api/v1/${route}`, { headers: { "Allot-Page": key }, data: {} });
        return (await sent).status();
      });

  for (const { user, submits, cancels, reads, decides, billed } of roles) {
    await test.step(user, async () => {
      const page = await logIn(user);
      await expect(link(page, "Submit a job")).toHaveCount(submits);
      await page.goto(`${site.url}/#/jobs/1`);
      await expect(jobState(page)).toHaveText("Running");
      await expect(button(page, "Cancel job")).toHaveCount(cancels);
      await expect(panel(page, "Output")).toHaveCount(reads);
      await expect(page.getByText("sleep 900")).toHaveCount(reads);
      await open(page, "Requests");
      await expect(page.getByRole("article").getByRole("button")).toHaveText([...decides]);
      await open(page, "Bills");
      await expect(rows(page, "Cost by team")).toHaveText(billed.map((team) => new RegExp(team)));
      if (!cancels) expect(await statusOf(page, "jobs/1/cancel")).toBe(403);
      if (user !== "research-manager") expect(await statusOf(page, "requests/1/approve")).toBe(403);
      if (user === "nlp-member") expect(await statusOf(page, "jobs/2/cancel")).toBe(200);
      await page.close();
    });
  }
});
