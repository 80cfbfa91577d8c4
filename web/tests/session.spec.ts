import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, request, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { expect } from "@playwright/test";
import { button, download, field, jobState, link, logInTo, open, test as base, title } from "./fixtures";
import { Site } from "./site";

const test = base.extend<{ serve: (listener: RequestListener) => Promise<string> }>({
  /** Starts a web server on another port of the same host, and gives its address. */
  async serve({ site }, use) {
    const server = createServer();
    await use(async (listener) => {
      await once(server.on("request", listener).listen(0, "127.0.0.1"), "listening");
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
      site.neighbours.push(url);
      return url;
    });
    server.closeAllConnections();
    server.close();
  },
});

test("a notebook on another port gets nothing with which to read as its visitor", async ({ site, logIn, serve }) => {
  await site.script("nlp-member", "echo a secret");
  const page = await logIn("nlp-member");
  let heard: IncomingHttpHeaders = {};
  const notebook = await serve((visit, answer) => {
    heard = visit.headers;
    answer.end("a notebook");
  });
  await page.goto(`${notebook}api/v1/visit`);
  expect(heard.cookie).toBeUndefined();
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
  // These go with whatever cookies the browser has.
  for (const route of ["me", "jobs/1", "jobs/1/logs", "events", "report?format=csv"]) {
    expect((await page.request.get(`${site.url}/api/v1/${route}`)).status(), route).toBe(401);
  }
});

test("a session outlasts a used link, a proxy's error and another server", async ({ site, newWindow, tolerate }) => {
  tolerate(401, 502);
  const page = await newWindow();
  const address = await site.allot(["page"], "nlp-member");
  await page.goto(address);
  await expect(title(page)).toHaveText("Cluster");
  await page.goto(address);
  await expect(page.getByRole("status")).toContainText(/link has been used.*still logged in as nlp-member/);

  await page.route("**/api/v1/session", (route) => route.fulfill({ status: 502, body: "Bad Gateway" }), { times: 1 });
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("does not answer");
  await expect(title(page)).toHaveText("Cluster");

  const other = new Site();
  try {
    await other.start();
    site.neighbours.push(other.url);
    await logInTo(other, page, "vision-member");
    await page.goto(site.url);
    await expect(page.getByRole("complementary")).toContainText("nlp-member");
  } finally {
    await other.stop();
  }
});

test("the login form says that the token was revoked", async ({ site, logIn, tolerate }) => {
  tolerate(401);
  const [watching, away] = [await logIn("nlp-member"), await logIn("nlp-member")];
  await away.goto("about:blank");
  await site.allot(["token", "revoke", "1"]);
  await away.goto(site.url);
  for (const page of [watching, away]) {
    await expect(page.getByRole("alert")).toContainText("This token was revoked");
    await expect(field(page, "Token")).toBeVisible();
  }
});

test("a server that is stopped is not called live", async ({ site, newWindow, tolerate }) => {
  tolerate("no answer");
  const page = await newWindow();
  await page.clock.install();
  await logInTo(site, page);
  site.signal("SIGSTOP");
  await expect(async () => {
    await page.clock.fastForward(30_000);
    await expect(page.getByRole("alert").first()).toContainText("The server does not answer", { timeout: 200 });
  }).toPass({ timeout: 30_000 });
  await expect(page.locator(".sidebar .pulse")).toContainText("No answer");
  site.signal("SIGCONT");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("over TLS, one logs in, follows a job and downloads", async ({ site, newWindow }) => {
  const [certificate, key] = [site.path("certificate.pem"), site.path("key.pem")];
  const kind = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=allot".split(" ");
  execFileSync("openssl", [...kind, "-out", certificate, "-keyout", key], { stdio: "ignore" });
  const secure = new Site({ flags: ["--tls-cert", certificate, "--tls-key", key] });
  try {
    await secure.start();
    expect(secure.url).toMatch(/^https:/);
    site.neighbours.push(secure.url);
    const page = await newWindow();
    await page.goto(await secure.allot(["page"]));
    await link(page, "Submit a job").click();
    await field(page, "Command").fill("echo over TLS");
    await button(page, "Submit").click();
    await expect(page.getByRole("log")).toContainText("over TLS");
    await open(page, "Bills");
    expect((await download(page, "Statement CSV")).text).toContain("research/nlp");
    await page.close();
  } finally {
    await secure.stop();
  }
});

test.describe(() => {
  test.use({ setup: { flags: ["--trusted-proxy", "127.0.0.1"] } });

  test("behind a sign-on proxy, under a path, there is no login", async ({ site, newWindow, serve }) => {
    const proxy = await serve((asked, answer) => {
      const headers = { ...asked.headers, "x-forwarded-user": "nlp-member" };
      const target = site.url + (asked.url ?? "").replace(/^\/allot/, "");
      const passed = request(target, { method: asked.method, headers }, (reply) =>
        reply.pipe(answer.writeHead(reply.statusCode ?? 502, reply.headers)),
      );
      asked.pipe(passed.on("error", () => answer.destroy()));
    });
    const page = await newWindow();
    await page.goto(`${proxy}allot/`);
    await expect(page.getByRole("complementary")).toContainText("nlp-member");
    await expect(button(page, "Log out")).toHaveCount(0);
    await link(page, "Submit a job").click();
    await field(page, "Command").fill("echo signed on");
    await button(page, "Submit").click();
    await expect(jobState(page)).toHaveText("Finished");
    await expect(page.getByRole("log")).toContainText("signed on");
    await open(page, "Bills");
    expect((await download(page, "Statement CSV")).text).toContain("nlp-member");
    await page.close();
  });
});
