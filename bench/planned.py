#!/usr/bin/env python3
"""Replays services.py's workload with batch teams of unequal value: a planned pool against the queue and FIFO."""

import argparse
import itertools
import resource
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from services import GPUS, WEEK_HOURS, second_week, write_workload

# The batch teams, in the order of their names, take these values in turn.
SETTINGS: dict[str, list[float]] = {
    "1-2-4": [1, 2, 4],
    "4-1-2": [4, 1, 2],
    "narrow": [1, 1.5],
    "equal": [1],
}
# An unmet GPU-hour of a service costs this many times what the most valuable team earns with one.
PENALTY = 8


@dataclass(frozen=True)
class Method:
    label: str
    strategy: str = "share"
    planned: bool = False
    steepness: int = 1  # A team's share is its value to this power.


FIFO = Method("FIFO with the peaks reserved", strategy="fifo")
QUEUE = Method("the queue, shares as values")
STEEP_QUEUE = Method("the queue, shares as values^4", steepness=4)
PLANNED = Method("planned pool", planned=True)


@dataclass(frozen=True)
class Result:
    """Of the second week, but for the CPU time, which is that of a replay of one week and another of two."""

    value: float
    utilization: float
    unmet: float
    teams_served: int  # Those with at least one GPU's worth of useful time.
    cpu_seconds: float


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def give_shares(policy: Path, values: dict[str, float], steepness: int) -> None:
    text = policy.read_text()
    for team, value in values.items():
        if text.count(f"{team}: {{") != 1:
            sys.exit(f"services.py no longer writes one line for team {team}")
        text = text.replace(f"{team}: {{", f"{team}: {{share: {value**steepness:.3f}, ")
    policy.write_text(text)


def replay(program: Path, traces: Path, cycle: list[float], method: Method) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        values = dict(zip(write_workload(traces, folder).teams, itertools.cycle(cycle)))
        workload = write_workload(traces, folder, values, method.planned)
        give_shares(folder / "policy.yaml", values, method.steepness)
        before = cpu_seconds()
        week = second_week(program, workload, method.strategy)

    demanded, unmet = sum(week.demanded.values()), sum(week.unmet.values())
    earned = sum(values[team] * hours for team, hours in week.useful.items())
    return Result(
        value=earned - PENALTY * max(cycle) * unmet,
        utilization=(demanded - unmet + sum(week.useful.values())) / (GPUS * WEEK_HOURS),
        unmet=unmet / demanded,
        teams_served=sum(hours >= WEEK_HOURS for hours in week.useful.values()),
        cpu_seconds=cpu_seconds() - before,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="holds servegen/rate_10min.csv and helios-venus/jobs.csv")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build" / "allot")
    parser.add_argument("--setting", action="append", choices=list(SETTINGS), help="all of them by default")
    options = parser.parse_args()

    lost = []
    for name in options.setting or SETTINGS:
        cycle = SETTINGS[name]
        methods = [FIFO, QUEUE, STEEP_QUEUE, PLANNED] if len(cycle) > 1 else [FIFO, QUEUE, PLANNED]
        results = {method: replay(options.program, options.traces, cycle, method) for method in methods}
        print(f"{name:30} {'value':>7} {'x line':>7} {'utilization':>12} {'unmet':>6} {'teams':>6} {'CPU s':>6}")
        for method, result in results.items():
            print(
                f"  {method.label:28} {result.value:7.0f} {result.value / results[QUEUE].value:7.2f} "
                f"{result.utilization:12.1%} {result.unmet:6.2%} {result.teams_served:6} {result.cpu_seconds:6.1f}",
                flush=True,
            )
        if len(cycle) > 1 and results[PLANNED].value <= results[QUEUE].value:
            lost.append(name)
    if lost:
        sys.exit(f"the planned pool earned no more than the queue in: {', '.join(lost)}")


if __name__ == "__main__":
    main()
