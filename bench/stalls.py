#!/usr/bin/env python3
"""Times each route and each command, with a long queue of unlike jobs and 1,000 teams.

Beside each time is the longest that the server's loop was held meanwhile: the longest wait for /healthz, which is asked
for all the time. The server is crowded_server.cpp: the real one, on a made-up cluster that is full.
"""

import argparse
import http.client
import http.server
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DEPARTMENTS, TEAMS_IN_EACH, CALENDARS, EXCEPTIONS = 40, 25, 300, 127
TEAM, LARGE_ARRAY = "d0/t0", 10_000
NEED: dict[str, Any] = {"project": "p", "team": TEAM, "gpu_hours": 100, "deadline": "+30d"}
# These go on for ever, or need Slurm. The start of `serve` is timed as the made-up server's.
UNTIMED_COMMANDS = {"serve", "slurm leave", "slurm watchdog"}
Times = dict[str, tuple[float, float]]


def policy_for(gpus: int, share: int = 1) -> str:
    """Up to half of the GPUs are guaranteed. Some guarantees have calendars, all unlike, and some teams budgets."""
    each = gpus // (2 * DEPARTMENTS * TEAMS_IN_EACH)

    def team(number: int) -> dict[str, object]:
        hours = f"{6 + number // 60:02}:{number % 60:02}-20:00"
        calendar = [{"gpus": each, "days": "mon-fri", "hours": hours}, {"gpus": each // 2}]
        budget = {"budget": {"gpu_hours": 100_000, "per": "month"}} if number % 10 == 0 else {}
        return {"share": share + number % 3, "guarantee": calendar if number < CALENDARS else each, **budget}

    teams = {
        f"d{department}": {"teams": {f"t{n}": team(n * DEPARTMENTS + department) for n in range(TEAMS_IN_EACH)}}
        for department in range(DEPARTMENTS)
    }
    return json.dumps({"version": 1, "timezone": "Europe/Berlin", "prices": {"default": 2}, "teams": teams}, indent=1)


class Probe(threading.Thread):
    """Asks for /healthz every few milliseconds, and keeps the longest wait, or the loop's CPU time during one."""

    def __init__(self, address: str, server: int, by_cpu: bool) -> None:
        super().__init__(daemon=True)
        self.connection, self.server, self.by_cpu = http.client.HTTPConnection(address), server, by_cpu
        self.longest, self.goes_on, self.answered = 0.0, True, threading.Condition()

    def clock(self) -> float:
        if not self.by_cpu:
            return time.monotonic()
        return int(Path(f"/proc/{self.server}/task/{self.server}/schedstat").read_text().split()[0]) / 1e9

    def run(self) -> None:
        with closing(self.connection), suppress(OSError):
            while self.goes_on:
                began = self.clock()
                time.sleep(0.001)  # It is counted, so that no part of a block is missed.
                self.connection.request("GET", "/healthz")
                self.connection.getresponse().read()
                with self.answered:
                    self.longest = max(self.longest, self.clock() - began)
                    self.answered.notify()

    def take(self) -> float:
        """The longest since the last call, including the one that is under way."""
        with self.answered:
            while not self.answered.wait(timeout=1):
                if not self.is_alive():
                    sys.exit("the server has gone")
            longest, self.longest = self.longest, 0.0
        return longest


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path, server: int) -> None:
        self.options, self.folder = options, folder
        self.address = (folder / "state" / "url").read_text().strip().removeprefix("http://")
        self.token = (folder / "state" / "admin.token").read_text().strip()
        self.probe = Probe(self.address, server, options.cpu)
        self.times: Times = {}
        self.routes: set[tuple[str, str]] = set()
        self.commands: set[str] = set()

    @contextmanager
    def timing(self, label: str) -> Iterator[None]:
        """Of several with one label, the worst counts."""
        self.probe.take()
        began = time.monotonic()
        yield
        seconds, block = time.monotonic() - began, self.probe.take()
        if self.options.verbose:
            print(f"{label:56} {1000 * seconds:11.0f} {1000 * block:6.0f}", file=sys.stderr)
        worst = self.times.get(label, (0.0, 0.0))
        self.times[label] = max(seconds, worst[0]), max(block, worst[1])

    def ask(self, route: str, subject: object = "", note: str = "", token: str = "", **keys: object) -> Any:
        """The route is its method and its path. Only a note that begins "refused" lets it be."""
        method, pattern = route.split()
        pattern = pattern if pattern in ("/healthz", "/metrics") else "/api/v1" + pattern
        path = re.sub(r"{\w+}", str(subject), pattern)
        if method == "GET" and keys:
            path += "?" + "&".join(f"{key}={value}" for key, value in keys.items())
        body = json.dumps(keys) if method != "GET" else None
        with closing(http.client.HTTPConnection(self.address)) as connection, self.timing(f"{route} {note}"):
            connection.request(method, path, body, {"Authorization": f"Bearer {token or self.token}"})
            response = connection.getresponse()
            answer = response.read()
        if response.status >= (500 if note.startswith("refused") else 300):
            sys.exit(f"{method} {path} failed: {answer.decode()}")
        self.routes.add((method, pattern))
        return json.loads(answer) if response.getheader("Content-Type") == "application/json" else answer

    def run(self, command: str, *words: object, token: str = "", may_fail: bool = False) -> str:
        """It finds the server's socket, unless it is given a token."""
        self.commands.add(command.partition(" --")[0])
        if self.options.skip and re.fullmatch(self.options.skip, command):
            return ""
        variables = environment(self.folder)
        if token:
            variables |= {"ALLOT_URL": self.address, "ALLOT_TOKEN": token}
        line = [str(word) for word in (self.options.program, *command.split(), *words)]
        with self.timing(f"allot {command}"):
            done = subprocess.run(line, env=variables, cwd=self.folder, capture_output=True, text=True)
        if done.returncode != 0 and not may_fail:
            sys.exit(f"{' '.join(line)} failed: {done.stderr}")
        return done.stdout

    def run_until_it_waits(self, *flags: str) -> str:
        """Times `allot run` up to its word that the job waits, and then cancels the job by Ctrl-C. Returns its id."""
        self.commands.add("run")
        with subprocess.Popen(
            [self.options.program, "run", *flags],
            env=environment(self.folder),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as command:
            with self.timing("allot run, until it waits"):
                lines = (re.match(r"Job (\d+) is waiting", line) for line in command.stderr or ())
                waits = next(filter(None, lines), None)
            if not waits:
                sys.exit("the job of 'allot run' did not wait")
            with self.timing("allot run, after Ctrl-C"):
                command.send_signal(signal.SIGINT)
                command.communicate()
        return waits[1]

    def running_job(self) -> int:
        """One that saves when it is stopped, and is not about to end."""
        jobs = self.ask("GET /jobs", state="running")["jobs"]
        return int(max(job["id"] for job in jobs if job["checkpoints"]))


def environment(folder: Path) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("ALLOT_")}
    return {**variables, "ALLOT_RUNTIME_DIR": str(folder / "runtime")}


def time_readers(bench: Bench) -> None:
    with bench.timing("nothing, for 3 s"):
        time.sleep(3)
    paths = """/healthz /metrics /status /backend /me /openapi.json /teams /nodes /reservations /services /cluster /line
        /job-rows /plans /changes /events /audit /usage /report /series /history /review /bills /inventory /policy
        /policy/history /policy/words /policy/announcements /tokens /webhooks /session"""
    for path in paths.split():
        bench.ask(f"GET {path}")
    for path in ("", "/lines", "/download"):
        bench.ask(f"GET /bills/{{month}}{path}", "this")
    bench.ask("GET /jobs", note="of one user", user="nobody")
    bench.ask("GET /job-rows", note="searched", search="job-77")
    bench.ask("GET /job-rows", note="on hold", on_hold="true")
    commands = "jobs,jobs --mine,teams,nodes,reservations,services,events,whoami,report,usage,bill,bills,backend,audit"
    for command in (commands + ",inventory show,policy show,policy history,token list,webhook list,page").split(","):
        bench.run(command)
    bench.run("export", f"--out={bench.folder}/exported")


def time_jobs(bench: Bench) -> None:
    keys: dict[str, Any] = {"team": TEAM, "gpus": 64, "command": ["true"], "checkpoints": True}
    job = bench.ask("POST /jobs", **keys)["id"]
    bench.ask("POST /jobs", note="as a dry run", dry_run=True, **keys)
    for path in ("", "/result", "/why", "/logs"):
        bench.ask(f"GET /jobs/{{id}}{path}", job)
    array = bench.ask("POST /jobs", note=f"of an array of {LARGE_ARRAY:,}", array=f"1-{LARGE_ARRAY}", **keys)["id"]
    for subject, note in ((job, ""), (array, "of that array")):
        bench.ask("POST /jobs/{id}/priority", subject, note, priority=-1)
        for action in ("hold", "release", "cancel"):
            bench.ask(f"POST /jobs/{{id}}/{action}", subject, note)
    for route in ("POST /jobs/{id}/input", "DELETE /jobs/{id}/input", "PUT /jobs/{id}/terminal"):
        bench.ask(route, job, "refused: no terminal")
    for action in ("saved", "drill"):
        bench.ask(f"POST /jobs/{{id}}/{action}", bench.running_job())
        bench.run(action, bench.running_job())

    flags = [f"--team={TEAM}", "--gpus=64", "--", "true"]
    bench.run("submit --dry-run", *flags)
    job = bench.run("submit", *flags).strip()
    bench.run("priority", job, -1)
    for command in ("show", "why", "logs", "hold", "release", "cancel"):
        bench.run(command, job)
    bench.run("wait", job, may_fail=True)  # Each exits as the cancelled job did.
    bench.run("attach", bench.run_until_it_waits(*flags), may_fail=True)


def time_orders(bench: Bench) -> None:
    bench.ask("POST /nodes/{name}/drain", "n-1", "as a dry run", dry_run=True)
    bench.ask("POST /nodes/{name}/drain", "n-1")
    bench.ask("POST /nodes/{name}/resume", "n-1")
    bench.ask("POST /nodes/{name}/maintenance", "n-2", until="+9d")
    bench.ask("POST /gpus/{id}/resume", "0", "refused: no such GPU")
    bench.ask("POST /reservations", name="a", team=TEAM, gpus=64, until="+9d")
    bench.ask("DELETE /reservations/{name}", "a")
    bench.ask("POST /top-ups", team=TEAM, gpu_hours=10)
    bench.run("drain", "n-3")
    bench.run("resume", "n-3")
    bench.run("maintenance", "n-4", "--until=+9d")
    bench.run("reserve", "b", f"--team={TEAM}", "--gpus=64", "--until=+9d")
    bench.run("unreserve", "b")
    bench.run("budget top-up", TEAM, 10)


def time_exceptions(bench: Bench) -> None:
    token = bench.ask("POST /tokens", user="asker")["token"]

    def request(number: int = 0) -> int:
        team = f"d{number % DEPARTMENTS}/t{number % TEAMS_IN_EACH}"
        terms: dict[str, Any] = {"kind": "guarantee", "team": team, "gpus": 1, "until": f"+{24 + number}h"}
        return int(bench.ask("POST /requests", token=token, reason="a deadline", **terms)["id"])

    for number in range(EXCEPTIONS):
        granted = request(number)
        bench.ask("POST /requests/{id}/approve", granted, f"up to the {EXCEPTIONS}th")
    pending = request()
    bench.ask("GET /requests")
    bench.ask("GET /requests/{id}", pending)
    bench.run("request list")
    bench.run("request show", pending)
    bench.run("request approve", pending)
    bench.run("request end", pending)
    bench.ask("POST /requests/{id}/end", granted)
    bench.ask("POST /requests/{id}/deny", request())
    bench.ask("POST /requests/{id}/withdraw", request(), token=token)
    bench.run("request deny", request())
    bench.run("request withdraw", request(), token=token)
    bench.run("request ask", "guarantee", f"--team={TEAM}", "--gpus=1", "--for=1d", "--reason=a deadline")


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the table clean."""


def time_records(bench: Bench) -> None:
    bench.ask("DELETE /tokens/{id}", bench.ask("POST /tokens")["id"])
    bench.run("token revoke", json.loads(bench.run("token create", "--json"))["id"])
    for route in ("POST /login-links", "POST /session", "DELETE /session", "POST /review"):
        bench.ask(route)
    bench.ask("POST /bills/{month}/corrections", "this", "refused: it is open", was=2, price=3, reason="a slip")
    bench.ask("POST /services/{name}/demand", "chat", "refused: no such service", demand=1)

    bench.run("bill correct", "this", "--was=2", "--price=3", "--reason=a slip", may_fail=True)
    bench.run("demand", "chat", 1, may_fail=True)
    sheet = bench.folder / "needs.csv"
    sheet.write_text(f"{','.join(NEED)}\n{','.join(map(str, NEED.values()))}\n")
    bench.ask("DELETE /inventory/{id}", bench.ask("POST /inventory", **NEED)["id"])
    bench.ask("PUT /inventory", text=sheet.read_text())
    bench.run("inventory import", sheet)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in NEED.items()]
    bench.run("inventory remove", json.loads(bench.run("inventory add", *flags, "--json"))["id"])

    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{receiver.server_port}/"
        hook = bench.ask("POST /webhooks", url=url)["id"]
        for route in ("POST /webhooks/{id}/test", "GET /webhooks/{id}", "DELETE /webhooks/{id}"):
            bench.ask(route, hook)
        hook = json.loads(bench.run("webhook add", url, "--json"))["id"]
        bench.run("webhook test", hook)
        bench.run("webhook remove", hook)
        receiver.shutdown()


def time_policies(bench: Bench) -> None:
    bench.ask("PUT /policy", text=policy_for(bench.options.gpus, share=2))
    bench.ask("POST /policy/rollback")
    (bench.folder / "other.yaml").write_text(policy_for(bench.options.gpus, share=3))
    bench.run("policy apply", "other.yaml")
    bench.run("policy rollback")
    with bench.timing("nothing, for 3 s after a new policy"):
        time.sleep(3)


def time_state_folder(bench: Bench) -> None:
    bench.run("backup", "backup", "--state=state")
    bench.run("restore", "backup", "--state=restored")
    bench.run("doctor", "--backend=local", may_fail=True)  # It may well find fault with a made-up cluster.


def time_offline_commands(bench: Bench) -> None:
    """They ask the server nothing, so they get the examples."""
    examples = ROOT / "examples"
    files = "cluster.yaml", "policy.yaml", "jobs.csv"
    demo = [f"--{Path(file).stem}={examples}/demo/{file}" for file in files]
    bench.run("check", "policy.yaml")
    bench.run("simulate", *demo)
    bench.run("whatif", "--add-nodes=1", *demo)
    bench.run("review", "--replays=2", *demo)
    bench.run("plan", examples / "plan" / "day.yaml")
    bench.run("inventory check", examples / "institute" / "needs.csv", f"--cluster={examples}/institute/cluster.yaml")
    demand = (f"{1_800_000_000 + 600 * step},{100 + step % 144}\n" for step in range(2000))
    (bench.folder / "demand.csv").write_text("time,chat\n" + "".join(demand))
    bench.run("forecast", "demand.csv")
    bench.run("import slurm", ROOT / "tests" / "fuzz" / "inputs" / "sacct" / "sample")
    bench.run("init", "-", "--gpus=8")
    bench.run("completion", "bash")
    for command in ("schema", "slurm hook"):
        bench.run(command)


def require_every_route(bench: Bench) -> None:
    paths = bench.ask("GET /openapi.json")["paths"]
    if missing := {(method.upper(), path) for path in paths for method in paths[path]} - bench.routes:
        sys.exit(f"these routes are not timed: {sorted(missing)}")


def require_every_command(bench: Bench) -> None:
    manual = subprocess.run([bench.options.program, "manual"], capture_output=True, text=True, check=True).stdout
    commands = set(re.findall(r"^\.SS (.*)", manual.replace("\\-", "-"), re.MULTILINE))
    if missing := commands - bench.commands - UNTIMED_COMMANDS:
        sys.exit(f"these commands are not timed: {sorted(missing)}")


def measure(options: argparse.Namespace, waiting: int) -> Times:
    with tempfile.TemporaryDirectory(prefix="allot-") as name:
        folder = Path(name)
        (folder / "policy.yaml").write_text(policy_for(options.gpus))
        command = [options.server, folder / "state", folder / "policy.yaml", str(options.gpus), str(waiting)]
        command += ["on-hold"] if options.on_hold else []
        with open(folder / "log", "w") as log:
            server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment(folder))
        try:
            start = server.stdout.readline() if server.stdout else ""
            if not start:
                sys.exit((folder / "log").read_text())
            bench = Bench(options, folder, server.pid)
            bench.times["a start, until all is decided"] = float(start), float(start)
            bench.probe.start()
            memory = [peak_memory(server.pid)]
            for part in (time_readers, time_jobs, time_orders, time_exceptions, time_records):
                part(bench)
            time_state_folder(bench)
            time_offline_commands(bench)
            time_policies(bench)
            require_every_command(bench)
            require_every_route(bench)
            memory.append(peak_memory(server.pid))
            print("{:,} jobs: at most {:,} MB until it served, and {:,} MB in all".format(waiting, *memory), flush=True)
            bench.probe.goes_on = False
            bench.probe.join()
            return bench.times
        finally:
            server.kill()
            server.communicate()


def peak_memory(process: int) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) // 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "allot")
    parser.add_argument("--waiting", type=int, nargs="+", default=[1000, 10_000, 100_000], metavar="JOBS")
    parser.add_argument("--gpus", type=int, default=10_000, help="on nodes of eight")
    parser.add_argument("--cpu", action="store_true", help="count a block in the loop's CPU time, on a busy machine")
    parser.add_argument("--skip", metavar="PATTERN", help="commands that only read, to leave out: 'jobs|export'")
    parser.add_argument("--on-hold", action="store_true", help="keep the jobs out of the queue, to time all else")
    parser.add_argument("--verbose", action="store_true", help="print each time as it is taken")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or else the server would be left running.
    options.program = options.program.resolve()
    options.server = options.program.parent / "bench" / "crowded_server"
    if not options.server.exists():
        sys.exit(f"there is no {options.server}; build the target bench_crowded_server")

    columns = [measure(options, waiting) for waiting in options.waiting]
    print(f"{'ms, and the longest block':56}", *(f"{f'{waiting:,} waiting':>18}" for waiting in options.waiting))
    for label in columns[0]:
        print(f"{label:56}", *("{:11.0f} {:6.0f}".format(*(1000 * one for one in column[label])) for column in columns))


if __name__ == "__main__":
    main()
