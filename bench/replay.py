#!/usr/bin/env python3
"""Reports the CPU time and peak memory of `allot simulate` under each strategy, beside those of one FIFO queue."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

STRATEGIES = ["fifo", "fifo-static", "sjf-static", "share"]


@dataclass(frozen=True, order=True)
class Measure:
    cpu_seconds: float
    peak_megabytes: float
    mean_delay: float


def measure(program: Path, folder: Path, strategy: str, flags: list[str]) -> Measure:
    command = [str(program), "simulate", "--json", "--strategy", strategy, *flags]
    for flag, name in [("--cluster", "cluster.yaml"), ("--policy", "policy.yaml"), ("--jobs", "jobs.csv")]:
        command += [flag, str(folder / name)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"this failed: {shlex.join(command)}")
    delay = json.loads(output)["delay"]
    return Measure(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, delay["mean"] if delay else float("nan"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to allot simulate.")
    parser.add_argument("folder", type=Path, help="holds cluster.yaml, policy.yaml and jobs.csv")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build" / "allot")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    options, flags = parser.parse_known_args()

    best = {
        strategy: min(measure(options.program, options.folder, strategy, flags) for _ in range(options.repeats))
        for strategy in STRATEGIES
    }
    print(f"{'strategy':12} {'CPU s':>7} {'x fifo':>7} {'peak MB':>8} {'x fifo':>7} {'mean delay s':>13}")
    for strategy, one in best.items():
        print(
            f"{strategy:12} {one.cpu_seconds:7.2f} {one.cpu_seconds / best['fifo'].cpu_seconds:7.1f} "
            f"{one.peak_megabytes:8.0f} {one.peak_megabytes / best['fifo'].peak_megabytes:7.1f} {one.mean_delay:13.0f}"
        )


if __name__ == "__main__":
    main()
