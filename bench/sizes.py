#!/usr/bin/env python3
"""Reports the mean wait of small and large jobs on Venus and on fewer of its nodes, without `move_runs` and with it."""

import argparse
import csv
import io
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

LARGE = 32


def waits(program: Path, trace: Path, nodes: int, moves: bool) -> tuple[float, float, int]:
    """Of the small jobs, of the large ones, and the number of stops."""
    with tempfile.TemporaryDirectory() as name:
        cluster, policy, runs = (Path(name, file) for file in ("cluster.yaml", "policy.yaml", "runs.csv"))
        whole = (trace / "cluster.yaml").read_text()
        cluster.write_text(re.sub(r"(?<=count: )\d+", str(nodes), whole))
        part = nodes / int(re.findall(r"count: (\d+)", whole)[0])
        text = (trace / "policy.yaml").read_text()
        text = re.sub(r"(?<=guarantee: )\d+", lambda gpus: str(int(part * int(gpus[0]))), text)
        policy.write_text(text + ("" if moves else "contract: {move_runs: false}\n"))
        files = [f"--cluster={cluster}", f"--policy={policy}", f"--jobs={trace}/jobs.csv", f"--runs={runs}"]
        subprocess.run([str(program), "simulate", *files], check=True, capture_output=True)
        rows = list(csv.DictReader(io.StringIO(runs.read_text())))
    starts = {row["job"]: float(row["start"]) for row in reversed(rows)}
    by_size: dict[bool, list[float]] = {False: [], True: []}
    for job in csv.DictReader(io.StringIO((trace / "jobs.csv").read_text())):
        by_size[int(job["gpus"]) >= LARGE].append(starts[job["id"]] - float(job["submit"]))
    return mean(by_size[False]), mean(by_size[True]), sum(bool(row["stop"]) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Guarantees shrink with the cluster.")
    parser.add_argument("folder", type=Path, help="holds cluster.yaml, policy.yaml and jobs.csv")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build" / "allot")
    parser.add_argument("--nodes", type=int, nargs="+", default=[135, 130, 125, 120, 115])
    options = parser.parse_args()
    print(f"{'nodes':>5} {'moves':>6} {f'under {LARGE}, s':>12} {f'{LARGE} and more, s':>15} {'stops':>6}")
    for nodes in options.nodes:
        for moves in (False, True):
            small, large, stops = waits(options.program, options.folder, nodes, moves)
            print(f"{nodes:5} {'yes' if moves else 'no':>6} {small:12.0f} {large:15.0f} {stops:6}", flush=True)


if __name__ == "__main__":
    main()
