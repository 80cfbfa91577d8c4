import { expect, type Locator } from "@playwright/test";
import { button, field, jobState, link, panel, test, title } from "./fixtures";

async function tabTo(target: Locator) {
  await expect(target).toBeVisible();
  const hasFocus = () => target.evaluate((element) => element === document.activeElement);
  for (let presses = 0; presses < 80 && !(await hasFocus()); presses++) await target.page().keyboard.press("Tab");
  await expect(target).toBeFocused();
  await expect(target).toHaveCSS("outline-style", "solid");
}

test("it works by keyboard alone", async ({ site, newWindow }) => {
  const page = await newWindow();
  const { keyboard } = page;
  async function choose(target: Locator) {
    await tabTo(target);
    await keyboard.press("Enter");
  }
  await page.goto(site.url);
  await tabTo(field(page, "Token"));
  await keyboard.insertText(await site.token("nlp-member"));
  await keyboard.press("Enter");

  await choose(link(page, "Submit a job"));
  await expect(page.getByRole("main")).toBeFocused();
  await tabTo(field(page, "Command"));
  await keyboard.type("exec sleep 900");
  await choose(button(page, "Submit"));
  await expect(jobState(page)).toHaveText("Running");

  await choose(link(page, "Cluster"));
  const node = page.getByRole("button", { name: /7 of 8 GPUs free, 1 for research\/nlp/ });
  await choose(node);
  await expect(page.getByRole("dialog")).toContainText("nlp-member");
  await keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(node).toBeFocused();

  await tabTo(panel(page, "GPUs allocated").getByRole("img"));
  await keyboard.press("End");
  await expect(panel(page, "GPUs allocated").locator(".tip")).toContainText("Available");

  await choose(page.getByRole("table").getByRole("link", { name: "1" }));
  await expect(title(page)).toHaveText("Job 1");
  await choose(button(page, "Cancel job"));
  await choose(button(page, "Cancel it"));
  await expect(jobState(page)).toHaveText("Cancelled");
});
