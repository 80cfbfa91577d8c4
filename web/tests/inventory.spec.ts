import { gzipSync } from "node:zlib";
import { expect, type Page } from "@playwright/test";
import { button, expectAllInView, field, open, panel, rows, stat, test } from "./fixtures";

const year = new Date().getFullYear() + 2;
const header = "project,gpu_hours,deadline\n";

async function importing(page: Page, file: string) {
  if (!(await page.getByRole("dialog").isVisible())) await button(page, "Import a CSV file").click();
  await field(page, "File").setInputFiles(file);
  await button(page, "Import").click();
}

test("an import asks which reading of a sheet is meant", async ({ site, logIn, tolerate }) => {
  tolerate(400);
  const page = await logIn("nlp-member");
  await open(page, "Inventory");
  async function answering(problem: string, reading: RegExp) {
    await expect(page.getByRole("alert")).toContainText(problem);
    await expect(page.getByRole("alert")).not.toContainText("--");
    await expectAllInView(page);
    await page.getByRole("radio", { name: reading }).check();
    await button(page, "Import").click();
  }
  await importing(page, site.write("a.csv", `${header}first,"5,000",4/1/${year}\n`));
  await answering("'5,000' may mean", /^5,000 is five thousand/);
  await answering(`may mean ${year}-01-04 or ${year}-04-01`, /month comes first/);
  await expect(rows(page, "Needs")).toHaveText([new RegExp(`first.*5,000.*1 Apr ${year}`)]);

  await importing(page, site.write("b.csv", `${header}second,1,6/30/${year % 100}\n`));
  await answering("has a year of two digits", /day comes first/);
  await answering("does not fit your answer", /month comes first/);
  await expect(rows(page, "Needs").last()).toContainText(`30 Jun ${year}`);
});

test("a sheet's bytes are read as the command reads them, and again once fixed", async ({ site, logIn, tolerate }) => {
  tolerate(400, "no answer");
  const page = await logIn("nlp-member");
  await open(page, "Inventory");
  const sheet = (project: string) => `${header}${project},1,${year}-01-01\n`;
  for (const [project, bytes, encoding, line] of [
    ["Übersetzung", Buffer.from(sheet("Übersetzung"), "latin1"), "windows-1252", 2],
    ["翻訳", Buffer.from(`\uFEFF${sheet("翻訳")}`, "utf16le"), "utf-16", 1],
  ] as const) {
    await importing(page, site.write("needs.csv", bytes));
    await expect(page.getByRole("alert")).toContainText(
      `needs.csv:${line}: this is not text in UTF-8; save it as UTF-8, or name its encoding above`,
    );
    await field(page, "Encoding").fill(encoding);
    await button(page, "Import").click();
    await expect(rows(page, "Needs").last()).toContainText(project);
  }
  await button(page, "Import a CSV file").click();
  await field(page, "Encoding").fill("windows-1252");
  await importing(page, site.write("needs.csv", gzipSync(sheet("équipe"))));
  await expect(page.getByRole("alert")).toContainText(/needs.csv: this file is UTF-8.*leave the encoding empty/);
  await field(page, "Encoding").clear();
  await button(page, "Import").click();
  await expect(rows(page, "Needs").last()).toContainText("équipe");

  await importing(page, site.write("needs.xlsx", Buffer.from("PK\x03\x04\0\0")));
  await expect(page.getByRole("alert")).toContainText(
    "needs.xlsx: this is a workbook or a zip archive; save the sheet",
  );

  await importing(page, site.write("faulty.csv", `${header}fixed,many,${year}-01-01\n`));
  await expect(page.getByRole("alert")).toContainText("faulty.csv:2");
  const fixed = site.write("faulty.csv", sheet("fixed"));
  await button(page, "Import").click();
  await expect(page.getByRole("alert")).toHaveText("File: faulty.csv has changed since you chose it; choose it again.");
  await importing(page, fixed);
  await expect(rows(page, "Needs").last()).toContainText("fixed");
});

test("the inventory says only what is true of later and overdue needs", async ({ site, logIn }) => {
  const add = (...flags: string[]) => site.allot(["inventory", "add", "--gpu-hours", "50", ...flags], "nlp-member");
  await site.submit("nlp-member", "--gpus", "1", "--project", "eager");
  await add("--project", "later", "--from", `${year}-02-01`, "--deadline", `${year}-03-01`);
  const page = await logIn("nlp-member");
  await open(page, "Inventory");
  await expect(rows(page, "Needs")).toContainText([`1 Feb ${year}`]);
  const unstated = panel(page, "Used, but stated by no need");
  await expect(unstated).toContainText("Nothing is counted yet");

  await add("--project", "missed", "--from", "2020-01-01", "--deadline", "2020-02-01");
  await page.reload();
  await expect(page.locator(".stats")).toContainText("1 overdue");
  await expect(page.locator(".stats")).not.toContainText("None is short");
  await expect(stat(page, "Short")).toContainText("50");
  await expect(unstated).toContainText("eager");
});
