#!/usr/bin/env python3
"""Measures a server's restart and its answers with a day, two weeks and a year of history, at the same daily load."""

import argparse
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DAY_MS = 86_400_000
DAYS = [1, 14, 365]
TEAMS, USERS = 10, 200
POLICY = {"teams": {f"team{n}": {} for n in range(TEAMS)}, "prices": {"default": 2}, "review": {"every": "90d"}}
ROUNDS = 5

# Job 1 has really run. Each of the others is its copy, with its own times and names, as the server would have left it.
HISTORY = """
CREATE TEMP VIEW past AS
  WITH RECURSIVE ids(id) AS (SELECT 2 UNION ALL SELECT id + 1 FROM ids WHERE id <= {jobs})
  SELECT id, 'team' || (id % {teams}) AS team, 'user' || (id % {users}) AS user, 'sweep-' || id AS name,
    {now} - ({jobs} + 7 - id) * {step} AS start, {now} - ({jobs} + 1 - id) * {step} AS ended FROM ids;
INSERT INTO commands SELECT past.id, command FROM past CROSS JOIN commands WHERE commands.id = 1;
INSERT INTO jobs (id, state, team, user, name, ended, command, log_pruned, record)
  SELECT past.id, state, past.team, past.user, past.name, past.ended, past.id, past.ended < {month_ago},
    json_set(record, '$.job.id', past.id, '$.job.submitted', start, '$.job.request.team', past.team,
      '$.job.request.user', past.user, '$.job.request.name', past.name, '$.command', past.id, '$.ended', past.ended)
  FROM past CROSS JOIN jobs WHERE jobs.id = 1;
INSERT INTO runs (id, job, ended, exit_code, totalled, run)
  SELECT past.id, past.id, past.ended, 0, 1,
    json_set(run, '$.id', past.id, '$.job', past.id, '$.team', team, '$.user', user, '$.start', start,
      '$.debts.since', start, '$.end', past.ended)
  FROM past CROSS JOIN runs WHERE runs.id = 1;
INSERT INTO audit (time, user, via, action, text)
  SELECT start, user, 'socket', 'job.submit', 'submitted job ' || id FROM past;
INSERT INTO events (time, kind, job, team, user, message, details)
  SELECT ended, kind, past.id, past.team, past.user, message, details FROM past CROSS JOIN first_events
  WHERE ended >= {month_ago};
INSERT OR REPLACE INTO documents
  SELECT column1, (SELECT max(id) FROM events) FROM (VALUES ('log_notices'), ('mail_notices'));
"""


class Server:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder, self.state = program, folder, folder / "state"
        self.process: subprocess.Popen[str] | None = None
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("ALLOT_")}
        self.variables["ALLOT_RUNTIME_DIR"] = str(folder / "runtime")
        (folder / "policy.yaml").write_text(json.dumps(POLICY))

    def start(self) -> None:
        flags = [f"--state={self.state}", f"--policy={self.folder}/policy.yaml", "--gpus=8", "--listen=127.0.0.1:0"]
        with open(self.folder / "log", "w") as log:
            command = [str(self.program), "serve", *flags]
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=self.variables)
        if not self.process.stdout or "Serving" not in self.process.stdout.readline():
            sys.exit((self.folder / "log").read_text())

    def close(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.communicate()
        self.process = None

    def bytes_read(self) -> int:
        if not self.process:
            return 0
        return int(re.findall(r"rchar: (\d+)", Path(f"/proc/{self.process.pid}/io").read_text())[0])

    def allot(self, *words: str) -> None:
        subprocess.run([self.program, *words], check=True, stdout=subprocess.DEVNULL, env=self.variables)

    def ask(self, path: str, body: object = None) -> bytes:
        url, token = ((self.state / name).read_text().strip() for name in ("url", "admin.token"))
        request = urllib.request.Request(url + path, json.dumps(body).encode() if body else None)
        request.add_header("Authorization", f"Bearer {token}")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return bytes(response.read())

    def submit(self, *command: str, **more: object) -> None:
        environment = {"PATH": "/usr/bin:/bin", "HOME": "/home/user"}
        self.ask("/api/v1/jobs", {"team": "team0", "gpus": 1, "command": command, "environment": environment, **more})


def add_history(server: Server, jobs: int, step: int) -> None:
    """A history of so many jobs, one in each step of milliseconds."""
    server.start()
    server.submit("true")
    server.allot("wait", "1")
    server.close()
    now = int(1000 * time.time())
    with closing(sqlite3.connect(server.state / "allot.db")) as database:
        database.executescript(
            "PRAGMA journal_mode = OFF; CREATE TEMP TABLE first_events AS SELECT * FROM events WHERE job = 1;"
            + HISTORY.format(jobs=jobs, step=step, now=now, month_ago=now - 30 * DAY_MS, teams=TEAMS, users=USERS)
        )
    server.start()
    if json.loads(server.ask(f"/api/v1/jobs/{jobs + 1}"))["name"] != f"sweep-{jobs + 1}":
        sys.exit("the server does not know its history")


@contextmanager
def crowded(server: Server, jobs: int, waiting: int) -> Iterator[None]:
    """One job holds every GPU, and others wait for it."""
    server.submit("sleep", "600", gpus=8)
    try:
        server.submit("true", array=f"1-{waiting}")
        yield
    finally:
        server.allot("drain")
        server.allot("cancel", str(jobs + 2))


def measure(server: Server, last_job: int) -> dict[str, tuple[float, ...]]:
    """For each, the median of its seconds and of the bytes that the server read. Each round has a new server."""
    actions: dict[str, Callable[[], object]] = {
        "restart": server.start,
        "allot jobs": partial(server.allot, "jobs"),
        "allot why, of a waiting job": partial(server.allot, "why", str(last_job)),
        "allot show, of the oldest": partial(server.allot, "show", "2"),
        "allot teams": partial(server.allot, "teams"),
        "/metrics": partial(server.ask, "/metrics"),
        "the dashboard's list of jobs": partial(server.ask, "/api/v1/job-rows"),
        "the dashboard's queue": partial(server.ask, "/api/v1/line"),
        "the dashboard's map": partial(server.ask, "/api/v1/cluster"),
        "the list of requests": partial(server.ask, "/api/v1/requests"),
        "a search for one name": partial(server.allot, "jobs", "--all", "--name=sweep-2"),
    }
    samples: dict[str, list[tuple[float, int]]] = {label: [] for label in actions}
    for _ in range(ROUNDS):
        server.close()
        for label, action in actions.items():
            read, began = server.bytes_read(), time.monotonic()
            action()
            samples[label].append((time.monotonic() - began, server.bytes_read() - read))
    return {label: tuple(map(statistics.median, zip(*own))) for label, own in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "allot")
    parser.add_argument("--jobs", type=int, default=1_000_000, help="in the year; a million take 2 GB in $TMPDIR")
    parser.add_argument("--waiting", type=int, default=20, help="beside one job that holds every GPU")
    options = parser.parse_args()
    columns, headings = [], []
    for days in DAYS:
        jobs = options.jobs * days // DAYS[-1]
        with tempfile.TemporaryDirectory() as folder, closing(Server(options.program, Path(folder))) as server:
            add_history(server, jobs, DAYS[-1] * DAY_MS // options.jobs)
            with crowded(server, jobs, options.waiting):
                columns.append(measure(server, jobs + 2 + options.waiting))
            headings.append(f"{jobs:,} jobs, {(server.state / 'allot.db').stat().st_size / 1e6:,.0f} MB")
    print(f"{'time, and bytes read':28}", *(f"{heading:>25}" for heading in headings), " year/day  year/weeks")
    for label in columns[0]:
        day, weeks, year = cells = [column[label] for column in columns]
        texts = (f"{1000 * seconds:12.1f} ms {read / 1e6:6.2f} MB" for seconds, read in cells)
        print(f"{label:28}", *texts, f"{year[0] / day[0]:9.1f} {year[0] / weeks[0]:11.1f}")


if __name__ == "__main__":
    main()
