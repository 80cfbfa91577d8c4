#!/usr/bin/env python3
"""Replays ServeGen's three services beside Venus's jobs on 128 GPUs, and reports the second week."""

import argparse
import csv
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NODES = 16
GPUS_PER_NODE = 8
GPUS = NODES * GPUS_PER_NODE
PEAK_REPLICAS = 32
QUANTILE = 0.95
DAY = 86_400
WEEK = 7 * DAY
WEEK_HOURS = WEEK / 3600
MOST_UNMET = 0.01
LEAST_TO_BATCH = 0.65


@dataclass(frozen=True)
class Workload:
    folder: Path
    begins: int  # In Unix seconds; the demand lasts two weeks from then.
    services: list[str]
    teams: list[str]  # The batch teams, whose paths are "batch/" and these.
    offered_gpu_hours: float  # By the jobs submitted in the second week.


@dataclass(frozen=True)
class Week:
    """GPU-hours in the second week."""

    demanded: dict[str, float]
    unmet: dict[str, float]
    held: dict[str, float]
    useful: dict[str, float]  # By batch team: what it held, less the time lost to stops and restarts.
    report: dict[str, Any]  # Of both weeks, as `allot simulate --json` gives it.


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: list[dict[str, str]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def policy_text(peaks: dict[str, float], values: dict[str, float], planned: bool, quantile: float) -> str:
    """Inference is guaranteed the peaks that it would otherwise reserve. The contract is the default one."""
    lines = ["version: 1", "teams:", "  inference:", f"    guarantee: {PEAK_REPLICAS * len(peaks)}", "    services:"]
    for name, peak in peaks.items():
        per_replica = math.ceil(peak / PEAK_REPLICAS * 1000) / 1000
        lines.append(
            f"      {name}: {{gpus: 1, replicas: {{min: 1, max: {PEAK_REPLICAS}}}, warm_up: 10m, "
            f"per_replica: {per_replica}, quantile: {quantile}}}"
        )
    lines += ["  batch:", "    teams:", *(f"      {team}: {{value: {value}}}" for team, value in values.items())]
    if planned:
        lines.append("pools: {default: {planned: true}}")
    return "\n".join(lines) + "\n"


def write_workload(
    traces: Path,
    folder: Path,
    values: dict[str, float] | None = None,
    planned: bool = False,
    quantile: float = QUANTILE,
) -> Workload:
    """Writes cluster.yaml, policy.yaml, jobs.csv and demand.csv. A team that `values` does not name has 1."""
    venus = read_rows(traces / "helios-venus" / "jobs.csv")
    begins = min(int(job["submit"]) for job in venus) // DAY * DAY
    jobs = [job for job in venus if int(job["gpus"]) <= GPUS_PER_NODE and int(job["submit"]) < begins + 2 * WEEK]
    teams = sorted({job["team"] for job in jobs})
    rates = read_rows(traces / "servegen" / "rate_10min.csv")
    peaks = {name: max(float(row[name]) for row in rates) for name in rates[0] if name != "t_s"}

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cluster.yaml").write_text(f"nodes:\n  - {{name: n, count: {NODES}, gpus: {GPUS_PER_NODE}}}\n")
    team_values = {team: (values or {}).get(team, 1) for team in teams}
    (folder / "policy.yaml").write_text(policy_text(peaks, team_values, planned, quantile))
    kept = ["id", "user", "submit", "gpus", "duration"]
    write_rows(folder / "jobs.csv", [{"team": f"batch/{job['team']}", **{k: job[k] for k in kept}} for job in jobs])
    # In ServeGen a zero is a gap in the record, which allot writes as an empty cell.
    write_rows(
        folder / "demand.csv",
        [
            {"time": str(begins + int(row["t_s"])), **{name: row[name] if float(row[name]) else "" for name in peaks}}
            for row in rates
        ],
    )
    offered = sum(int(job["gpus"]) * float(job["duration"]) for job in jobs if int(job["submit"]) >= begins + WEEK)
    return Workload(folder, begins, list(peaks), teams, offered / 3600)


def simulate(program: Path, workload: Workload, strategy: str, until: int) -> dict[str, Any]:
    command = [str(program), "simulate", "--json", "--strategy", strategy, "--until", str(until)]
    for name in ["cluster.yaml", "policy.yaml", "jobs.csv", "demand.csv"]:
        command += [f"--{Path(name).stem}", str(workload.folder / name)]
    report: dict[str, Any] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return report


def second_week(program: Path, workload: Workload, strategy: str = "share") -> Week:
    """A replay is deterministic, so the second week is what two weeks add to one."""
    one, two = (simulate(program, workload, strategy, workload.begins + weeks * WEEK) for weeks in (1, 2))

    def added(part: str, name: str, key: str) -> float:
        return float(two[part][name][f"{key}_gpu_hours"] - one[part][name][f"{key}_gpu_hours"])

    demanded, unmet, held = (
        {name: added("services", name, key) for name in workload.services} for key in ("demanded", "unmet", "held")
    )
    useful = {
        team: added("teams", f"batch/{team}", "delivered") - added("teams", f"batch/{team}", "overhead")
        for team in workload.teams
    }
    return Week(demanded, unmet, held, useful, two)


def print_services(week: Week) -> None:
    print(f"{'GPU-hours':10} {'demanded':>9} {'held':>7} {'unmet':>7} {'error':>6} {'pinball':>8} (x naive) coverage")
    for name, demanded in week.demanded.items():
        accuracy = week.report["services"][name]["accuracy"]
        error, pinball = (accuracy["forecast"][key] / accuracy["naive"][key] for key in ("error", "pinball"))
        print(
            f"{name:10} {demanded:9.0f} {week.held[name]:7.0f} {week.unmet[name] / demanded:7.2%} "
            f"{error:6.2f} {pinball:8.2f} {accuracy['forecast']['coverage']:18.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="holds servegen/rate_10min.csv and helios-venus/jobs.csv")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build" / "allot")
    parser.add_argument("--quantile", type=float, default=QUANTILE)
    parser.add_argument("--keep", type=Path, help="leave the replay's input files in this folder")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        workload = write_workload(options.traces, options.keep or Path(scratch), quantile=options.quantile)
        allot, fifo = (second_week(options.program, workload, strategy) for strategy in ("share", "fifo"))

    demanded = sum(allot.demanded.values())
    reserved = PEAK_REPLICAS * len(workload.services) * WEEK_HOURS
    unreserved = GPUS * WEEK_HOURS - reserved
    idle = reserved - demanded
    print_services(allot)
    print(f"\n{'':28} {'unmet':>7} {'batch GPU-hours':>16} {'utilization':>12}")
    for label, week in [("FIFO with the peaks reserved", fifo), ("allot", allot)]:
        missed, useful = sum(week.unmet.values()), sum(week.useful.values())
        utilization = (demanded - missed + useful) / (GPUS * WEEK_HOURS)
        print(f"{label:28} {missed / demanded:7.2%} {useful:16.0f} {utilization:12.1%}")

    # Batch is credited only with useful time, and only with that beyond all of the GPUs that no peak reserves.
    unmet = sum(allot.unmet.values()) / demanded
    to_batch = (sum(allot.useful.values()) - unreserved) / idle
    print(f"\nBatch offers {workload.offered_gpu_hours / (unreserved + idle):.1f} times the room that demand leaves.")
    print(f"Unmet: {unmet:.2%} of the demanded GPU time (at most {MOST_UNMET:.0%}).")
    print(f"To batch: {to_batch:.1%} of the {idle:.0f} GPU-hours idle under the peaks (at least {LEAST_TO_BATCH:.0%}).")
    sys.exit(0 if unmet <= MOST_UNMET and to_batch >= LEAST_TO_BATCH else 1)


if __name__ == "__main__":
    main()
