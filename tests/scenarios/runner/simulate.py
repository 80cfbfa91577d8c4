"""Runs `allot simulate` on a folder's cluster.yaml, policy.yaml and jobs.csv."""

import csv
import os
import subprocess
from pathlib import Path

import yaml
from model import Policy, Replay, Run, read_jobs, read_nodes, read_runs

PROGRAM = os.environ.get("ALLOT_PROGRAM", Path(__file__).resolve().parents[3] / "build" / "allot")


class Failed(Exception):
    """The scenario cannot be judged."""


def allot(*arguments: object) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=300)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(str(error)) from error


def write_inputs(folder: Path, cluster: dict, policy: dict, jobs: list[dict]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cluster.yaml").write_text(yaml.safe_dump(cluster, sort_keys=False))
    (folder / "policy.yaml").write_text(yaml.safe_dump({"version": 1} | policy, sort_keys=False))
    with (folder / "jobs.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for job in jobs for key in job)), lineterminator="\n")
        writer.writeheader()
        writer.writerows(jobs)


def simulate(folder: Path, stop_cost: int, restart_cost: int, until: float | None) -> Replay:
    output = folder / "runs.csv"
    done = allot("simulate", "--cluster", folder / "cluster.yaml", "--policy", folder / "policy.yaml",
                 "--jobs", folder / "jobs.csv", "--stop-cost", stop_cost, "--restart-cost", restart_cost,
                 "--runs", output, *(["--until", int(until)] if until else []))
    if done.returncode:
        raise Failed(f"exit status {done.returncode}: {done.stderr.strip()[-300:]}")
    policy = Policy(yaml.safe_load((folder / "policy.yaml").read_text()))
    jobs = read_jobs(folder / "jobs.csv", policy)
    try:
        runs = read_runs(output, jobs)
    except (OSError, KeyError, ValueError) as error:
        raise Failed(f"{output.name} cannot be read: {error!r}") from error
    runs_of: dict[str, list[Run]] = {job: [] for job in jobs}
    for run in runs:
        runs_of[run.job.id].append(run)
    outages = yaml.safe_load((folder / "cluster.yaml").read_text()).get("outages", [])
    nodes = read_nodes(folder / "cluster.yaml")
    return Replay(nodes, policy, jobs, runs, runs_of, stop_cost, restart_cost, until, outages)
