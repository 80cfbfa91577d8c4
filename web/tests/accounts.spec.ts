import { expect } from "@playwright/test";
import { download, field, jobState, open, panel, rows, stat, test } from "./fixtures";

const others = Array.from({ length: 25 }, (_, place) => `  t${place}: {members: [somebody]}`).join("\n");

const policyWith = (price: number, guarantee: number) => `
prices: {default: ${price}}
teams:
  my team: {guarantee: ${guarantee}, members: [nlp-member]}
${others}
`;

test.use({ setup: { policy: policyWith(360, 2) } });

test("a team's report has the team's figures, and its files can be told apart and checked", async ({ site, logIn }) => {
  await site.allot(["submit", "--team", "t0", "--gpus", "6", "--", "sleep", "900"]);
  await site.allot(["submit", "--gpus", "1", "--", "sleep", "0.2"], "nlp-member");
  const page = await logIn();
  await page.goto(`${site.url}/#/jobs/2`);
  await expect(jobState(page)).toHaveText("Finished");

  await open(page, "Report");
  await field(page, "Team").selectOption("my team");
  await expect(stat(page, "Allocated to my team")).toContainText("of the cluster's capacity");
  await expect(stat(page, "Occupancy")).toHaveCount(0);
  expect((await download(page, "CSV")).text).toContain("my team");

  await open(page, "Bills");
  await field(page, "Team").selectOption("my team");
  await expect(rows(page, "Statement")).toHaveCount(1);
  const files = [];
  for (const kind of ["Summary CSV", "Statement CSV", "FOCUS CSV"]) files.push(await download(page, kind));
  for (const { text } of files) expect(text).toContain("my team");
  expect(new Set(files.map(({ name }) => name)).size).toBe(3);
  const cells = await rows(page, "Statement").locator("td").allTextContents();
  const [hours = NaN, price = NaN, cost = NaN] = cells.slice(-3).map((cell) => Number(cell.replace("$", "")));
  expect(cost).toBeGreaterThan(0);
  expect(Math.abs(hours * price - cost)).toBeLessThan(0.01);

  await page.goto(`${site.url}/#/bills?month=2019-04`);
  await expect(page.getByRole("main")).toContainText("There is no bill for April 2019");
});

test("the news of one's own team comes first, in words", async ({ site, logIn }) => {
  await site.allot(["policy", "apply", site.write("next.yaml", policyWith(400, 3))]);
  const page = await logIn("nlp-member");
  await open(page, "Policy");
  const news = panel(page, "Announced changes");
  await expect(news.getByRole("listitem")).toHaveText([
    "Its guarantee goes from 2 to 3.",
    /^The price of a GPU-hour goes from 360\S* to 400/,
  ]);
  await expect(news.getByRole("link").first()).toHaveText("my team");
  await expect(news).toContainText("and 23 other teams");
});
