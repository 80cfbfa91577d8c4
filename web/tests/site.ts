import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";

const program = process.env.ALLOT_PROGRAM ?? "../build/allot";
const demoServer = process.env.ALLOT_DEMO_SERVER ?? "../build/tests/demo_server";

/** A GPU-second costs a dollar. Research has 4 GPUs of guarantee to spare. */
export const usualPolicy = `
contract: {min_runtime: 1h, reclaim_after: 1s, grace: 30s}
prices: {default: 3600}
read_only: [accountant]
teams:
  research:
    guarantee: 8
    managers: [research-manager]
    teams:
      nlp: {guarantee: 2, members: [nlp-member]}
      vision: {guarantee: 2, members: [vision-member]}
`;

export type User = "nlp-member" | "vision-member" | "research-manager" | "accountant";

export interface Setup {
  policy?: string;
  /** More flags of `allot serve`. */
  flags?: string[];
  /** The server has played these jobs on this cluster, with `until` moved to now. It runs no real ones. */
  history?: { cluster: string; jobs: string; until: number };
}

/** The real server, in a folder of its own. Unless it has a history, it has 8 placeholder GPUs. */
export class Site {
  url = "";
  /** The other servers that a test has started, and that its browser may ask. */
  readonly neighbours: string[] = [];
  private readonly folder = mkdtempSync(join(tmpdir(), "allot-page-"));
  private readonly environment = { PATH: process.env.PATH, ALLOT_RUNTIME_DIR: this.path("run") };
  private readonly tokens = new Map<User | undefined, string>();
  private server?: ChildProcess;
  log = "";

  constructor(private readonly setup: Setup = {}) {}

  path(name: string) {
    return join(this.folder, name);
  }

  write(name: string, text: string | Buffer) {
    writeFileSync(this.path(name), text);
    return this.path(name);
  }

  private command(port: string): [string, string[]] {
    const { policy = usualPolicy, flags = [], history } = this.setup;
    const common = ["--state", this.path("state"), "--policy", this.write("policy.yaml", policy)];
    if (history) {
      const files = [
        "--cluster",
        this.write("cluster.yaml", history.cluster),
        "--jobs",
        this.write("jobs.csv", history.jobs),
      ];
      return [demoServer, [...common, ...files, "--until", String(history.until), "--live", "--port", port]];
    }
    // The users have no accounts, so their jobs run as one that they share.
    const { uid, username } = userInfo();
    const own = ["--gpus", "8", "--listen", `127.0.0.1:${port}`, "--shared-account", uid === 0 ? "nobody" : username];
    return [program, ["serve", ...common, ...own, ...flags]];
  }

  /** On the same port, if it has run before. */
  async start() {
    chmodSync(this.folder, 0o755);
    rmSync(this.path("state/url"), { force: true });
    const [name, words] = this.command(this.url ? new URL(this.url).port : "0");
    const server = spawn(name, words, { env: this.environment, stdio: ["ignore", "ignore", "pipe"] });
    this.server = server;
    server.stderr.on("data", (text: Buffer) => (this.log += text.toString()));
    await expect
      .poll(() => existsSync(this.path("state/url")) || server.exitCode !== null, { intervals: [25] })
      .toBe(true);
    expect(server.exitCode, this.log).toBeNull();
    this.url = readFileSync(this.path("state/url"), "utf8").trim();
    this.tokens.set(undefined, readFileSync(this.path("state/admin.token"), "utf8").trim());
  }

  signal(signal: "SIGSTOP" | "SIGCONT") {
    this.server?.kill(signal);
  }

  /** Its jobs run on. */
  async halt() {
    const server = this.server;
    if (server?.exitCode !== null) return;
    server.kill();
    await once(server, "exit");
  }

  /** Jobs outlive their server, so they end first. */
  async stop() {
    // One that hangs while it starts hears no other signal.
    this.server?.kill(this.url ? "SIGCONT" : "SIGKILL");
    try {
      if (this.url && this.server?.exitCode === null && !this.setup.history) {
        await expect.poll(() => this.cancelAll(), { intervals: [50] }).toBe(0);
      }
    } finally {
      await this.halt();
    }
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }

  async token(user?: User): Promise<string> {
    const token = this.tokens.get(user) ?? (await this.allot(["token", "create", "--user", user ?? ""]));
    this.tokens.set(user, token);
    return token;
  }

  /** What a command prints, run by that user or else by the administrator. */
  async allot(words: string[], user?: User): Promise<string> {
    // On the socket, the administrator needs no certificate.
    const remote = this.url.startsWith("https:") ? {} : { ALLOT_URL: this.url, ALLOT_TOKEN: await this.token(user) };
    const env = { ...this.environment, ...remote };
    return (await promisify(execFile)(program, words, { env, cwd: "/", maxBuffer: 2 ** 26 })).stdout.trim();
  }

  /** A job that runs until it is stopped. */
  submit(user: User, ...flags: string[]) {
    return this.allot(["submit", ...flags, "--", "sleep", "900"], user);
  }

  /** A job that runs a shell's script, and then goes on until it is stopped. */
  script(user: User, script: string) {
    return this.allot(["submit", "--gpus", "1", "--", "sh", "-c", `${script}\nexec sleep 900`], user);
  }

  /** Returns how many had not ended. An array goes as one. */
  private async cancelAll() {
    const jobs = JSON.parse(await this.allot(["jobs", "--json"])) as { label: string; ended: number | null }[];
    const ids = new Set(jobs.filter(({ ended }) => ended === null).map(({ label }) => label.replace(/_.*/, "")));
    // One may have ended meanwhile.
    for (const id of ids) await this.allot(["cancel", id]).catch(() => undefined);
    return ids.size;
  }
}
