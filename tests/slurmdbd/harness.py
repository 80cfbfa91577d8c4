"""What the tests of `allot import slurm` and `allot init --slurm` have in common."""

import csv
import json
import os
import random
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("ALLOT_PROGRAM", str(ROOT / "build" / "allot"))
SKIPPED = 77

os.environ["PATH"] += ":/usr/sbin"


def main(programs=()):
    """Runs the tests, if the programs that they need are there."""
    if missing := [name for name in programs if not shutil.which(name)]:
        print(f"These tests need {', '.join(missing)}: run 'scripts/setup labs'.")
        sys.exit(1 if os.environ.get("ALLOT_REQUIRE_LABS") == "1" else SKIPPED)
    unittest.main(verbosity=2)


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=300, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def until(condition, what):
    deadline = time.monotonic() + 180
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what}")
        time.sleep(0.2)
    return value


def free_ports(count):
    """The first of that many, below the range that the kernel hands out."""
    while True:
        first = random.randrange(20_000, 32_000)
        try:
            with ExitStack() as sockets:
                for port in range(first, first + count):
                    sockets.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first
        except OSError:
            continue


def scratch_folder(add_cleanup):
    """Short and open to all, as munged wants the folder of its socket."""
    folder = Path(tempfile.mkdtemp(prefix="allot-", dir="/tmp"))
    add_cleanup(shutil.rmtree, folder)
    folder.chmod(0o755)
    return folder


class Trial:
    """An import, and the replay that it recommends."""

    def __init__(self, folder, *words):
        self.summary = json.loads(run(PROGRAM, "import", "slurm", "--json", "--out", folder, *words))
        with open(folder / "jobs.csv", newline="") as file:
            self.jobs = {row["id"]: row for row in csv.DictReader(file)}
        self.nodes = [line.strip() for line in (folder / "cluster.yaml").read_text().splitlines() if "name:" in line]
        self.policy = (folder / "policy.yaml").read_text()
        self.replays = json.loads(run(PROGRAM, *shlex.split(self.summary["next"])[1:], "--json"))

    def columns(self, *names):
        return {job: tuple(row[name] for name in names) for job, row in self.jobs.items()}

    def skipped(self, words):
        return sum(entry["count"] for entry in self.summary["skipped"] if words in entry["what"])
