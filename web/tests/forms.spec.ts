import { expect } from "@playwright/test";
import { button, complaint, expectAllInView, field, jobState, link, open, panel, test } from "./fixtures";
import { usualPolicy } from "./site";

test.use({
  setup: { policy: `timezone: Europe/Berlin${usualPolicy.replace("guarantee: 8", "guarantee: 4\n    limit: 6")}` },
});

test("a duration needs its unit, and its end is shown", async ({ logIn }) => {
  const page = await logIn("nlp-member");
  await link(page, "Submit a job").click();
  await field(page, "Command").fill("exec sleep 900");
  for (const label of ["Minimum runtime", "Time limit"]) {
    await field(page, label).fill("2");
    expect(await complaint(field(page, label))).toBe("Add a unit, such as 2m, 2h or 2d.");
    await field(page, label).fill("2h");
    await expect(field(page, label)).toHaveAccessibleDescription(/If it started now, .* \d+ \w+, \d\d:\d\d\./);
  }
  await expectAllInView(page);
  await button(page, "Submit").click();
  await expect(panel(page, "Details")).toContainText("Time limit2h");

  await open(page, "Requests");
  await button(page, "Ask for an exception").click();
  await field(page, "Duration").fill("2");
  expect(await complaint(field(page, "Duration"))).toContain("Add a unit");
  // Berlin's clocks go forward that night.
  await field(page, "Start").fill("2040-03-24T09:00");
  await field(page, "Duration").fill("1d 30m");
  await expect(field(page, "Duration")).toHaveAccessibleDescription("It expires on 25 Mar 2040, 10:30.");
});

test("the limit of a parent team can be asked for", async ({ logIn }) => {
  const page = await logIn("nlp-member");
  await open(page, "Requests");
  await button(page, "Ask for an exception").click();
  await expect(field(page, "Team").locator("option")).toHaveText(["research/nlp"]);
  await field(page, "Kind").selectOption("limit");
  await field(page, "Team").selectOption("research");
  await field(page, "GPUs").fill("1");
  await field(page, "Reason").fill("A deadline");
  await button(page, "Send request").click();
  await expect(page.getByRole("article")).toContainText(/1 more GPU of limit\s*research\s*Pending/);
});

test("a refusal is in the form's own words", async ({ logIn, tolerate }) => {
  tolerate(400);
  const page = await logIn("nlp-member");
  await link(page, "Submit a job").click();
  await field(page, "Command").fill("true");
  await page.getByText("More options").click();
  await field(page, "GPU memory").fill("plenty");
  await page.getByText("More options").click();
  await button(page, "Submit").click();
  await expect(page.getByRole("alert")).toHaveText(/^GPU memory: 'plenty'/);
  await expect(field(page, "GPU memory")).toBeFocused();

  await open(page, "Requests");
  await button(page, "Ask for an exception").click();
  await field(page, "GPUs").fill("1");
  await field(page, "Reason").fill("Too late");
  await field(page, "Start").fill("2020-01-01T09:00");
  await button(page, "Send request").click();
  await expect(page.getByRole("alert")).toContainText("in the past");
  await expect(page.getByRole("alert")).not.toContainText("--");
});

test("a name keeps its case, and only those who may release a hold are offered to", async ({ site, logIn }) => {
  await site.submit("nlp-member", "--gpus", "1", "--hold");
  await site.allot(["hold", "1"], "research-manager");
  const [member, manager] = [await logIn("nlp-member"), await logIn("research-manager")];
  for (const page of [member, manager]) await page.goto(`${site.url}/#/jobs/1`);
  await expect(jobState(member)).toHaveText("On hold");
  await expect(button(member, "Release")).toHaveCount(0);
  await expect(panel(member, "Why it waits")).toContainText("research-manager put it on hold");
  await expect(button(manager, "Release")).toBeVisible();
  await site.allot(["cancel", "1"], "nlp-member");
  await expect(member.getByRole("main")).toContainText("nlp-member cancelled it.");
});

test("a command of spaces is refused, and an edit outdates a slow check", async ({ logIn }) => {
  const page = await logIn("nlp-member");
  await link(page, "Submit a job").click();
  await field(page, "Command").fill("  \n ");
  expect(await complaint(field(page, "Command"))).toBe("Fill this in.");
  await field(page, "Command").fill("true");

  await page.route("**/api/v1/jobs", async (route) => {
    const response = await route.fetch();
    await field(page, "GPUs").fill("7");
    await route.fulfill({ response });
  });
  const [response] = await Promise.all([page.waitForResponse("**/api/v1/jobs"), button(page, "Check").click()]);
  await response.finished();
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn, 100))));
  await expect(panel(page, "When would it start?")).toContainText("Not checked yet");
});
