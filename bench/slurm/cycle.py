#!/usr/bin/env python3
"""Times Slurm's main cycle, and allot's pass, on 1,000 nodes with 1,000 running and 10,000 unlike waiting jobs."""

import argparse
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab import LEAN, Lab, by_clients, parse_options, run, scratch_lab, slurm_in, wait_for

# The state that `time_full_passes` builds in ../scale.cpp.
# Each waiting job has its own time limit, memory and priority.
NODES, WAITING, TEAMS = 1000, 10_000, 10
CYCLES = 20

# One main cycle a second, over the whole queue, and no other scheduling.
FULL_DEPTH = f"SchedulerParameters=defer,sched_interval=1,default_queue_depth=100000,bf_interval=-1\n{LEAN}"


def main_cycles(lab: Lab) -> dict[str, int]:
    section = lab.run("sdiag").partition("Main schedule statistics")[2].partition("Backfilling stats")[0]
    return {name: int(value) for name, value in re.findall(r"^\s*(\w[\w ]*): +(\d+)$", section, re.MULTILINE)}


def count(lab: Lab, states: str) -> int:
    return len(lab.run("squeue", "--noheader", f"--states={states}", "--format=%i").split())


@contextmanager
def crowded(lab: Lab) -> Iterator[None]:
    def submit_waiting(job: int) -> None:
        gpus = 2 << (job // TEAMS % 5)
        own = f"--time={60 + job % 2880}", f"--mem={1024 + job}M", f"--nice={job * 7919 % 100}"
        lab.submit(f"team{job % TEAMS}", min(gpus, 8), "true", f"--nodes={max(gpus // 8, 1)}", *own)

    try:
        lab.submit("team0", 7, "exec sleep 3600", f"--array=1-{NODES}")
        wait_for("a job on each node", lambda: count(lab, "running") == NODES)
        by_clients(WAITING, submit_waiting)
        time.sleep(3)  # For the new jobs to be saved.
        yield
    finally:
        # The lab would cancel the jobs one by one, while thousands of those that wait started in the room.
        lab.run("scontrol", "update", "partitionname=gpu", "state=down")
        lab.run("scancel", "--quiet", "1")  # The array.
        wait_for("the running jobs to end", lambda: count(lab, "running,completing") == 0)
        controller = int((lab.folder / "slurm" / "run" / "slurmctld.pid").read_text())
        lab.run("scontrol", "shutdown", "slurmctld")
        wait_for("slurmctld to end", lambda: not is_alive(controller))


def is_alive(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def slurms_cycles(lab: Lab) -> dict[str, int]:
    lab.run("sdiag", "--reset")
    wait_for("the cycles", lambda: main_cycles(lab)["Total cycles"] >= CYCLES, pause=4)
    cycles = main_cycles(lab)
    state = count(lab, "running"), count(lab, "pending"), cycles["Last queue length"]
    if state != (NODES, WAITING, WAITING):
        sys.exit("{} jobs run, {} wait, and the last cycle saw {}".format(*state))
    return cycles


def compare(cycles: dict[str, int], scale: Path) -> None:
    passes = json.loads(run(scale, "pass"))
    if (passes["running"], passes["jobs"]) != (NODES, NODES + WAITING):
        sys.exit(f"{scale} has timed another state: {passes}")
    slurm, allot = cycles["Mean cycle"] / 1000, passes["mean_ms"]
    print(f"{NODES} nodes, a running job on each, and {WAITING} waiting jobs")
    print(f"{'':20} {'count':>6} {'mean ms':>9} {'most ms':>9}")
    print(f"{'Slurm, main cycle':20} {cycles['Total cycles']:6} {slurm:9.2f} {cycles['Max cycle'] / 1000:9.2f}")
    print(f"{'allot, full pass':20} {passes['decisions']:6} {allot:9.2f} {passes['max_ms']:9.2f}")
    print(f"{'ratio':27} {slurm / allot:9.1f}", flush=True)


def main() -> None:
    options = parse_options(argparse.ArgumentParser(description=__doc__), "1,001")
    scale = options.program.parent / "bench" / "scale"
    if not scale.exists():
        sys.exit(f"there is no {scale}; build the target bench_scale")
    with scratch_lab() as lab, slurm_in(lab, options.port, NODES, 8, LAB_CONF=FULL_DEPTH), crowded(lab):
        compare(slurms_cycles(lab), scale)


if __name__ == "__main__":
    main()
