import { defineConfig } from "@playwright/test";

const firefox = {
  name: "firefox",
  use: {
    browserName: "firefox",
    // A stock Firefox, through WebDriver BiDi.
    channel: "moz-firefox",
    viewport: { width: 1280, height: 900 },
    launchOptions: { executablePath: process.env.ALLOT_FIREFOX },
  },
} as const;

// tests/dashboard/browser_test.sh runs these. Every wait is for a condition, so the long limits cost nothing.
export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 300_000,
  expect: { timeout: 60_000 },
  projects: [
    { name: "desk", use: { viewport: { width: 1280, height: 900 } } },
    { name: "phone", use: { viewport: { width: 390, height: 844 } }, testIgnore: /(journey|keyboard|people)\.spec/ },
    ...(process.env.ALLOT_FIREFOX ? [firefox] : []),
  ],
  use: {
    actionTimeout: 60_000,
    // The test of TLS makes its own certificate.
    ignoreHTTPSErrors: true,
    launchOptions: {
      executablePath: process.env.ALLOT_CHROMIUM,
      args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
});
