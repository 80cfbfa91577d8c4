#!/usr/bin/python3 -B
"""Replays scenarios with build/allot, or $ALLOT_PROGRAM, and judges the runs. The format is in ../README.md."""

import argparse
import sys
import tempfile
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import expectations
import yaml
from model import seconds
from rules import breaches
from simulate import Failed, allot, simulate, write_inputs

CLUSTER_KEYS = ["levels", "nodes", "outages"]
KEYS = [*CLUSTER_KEYS, "policy", "jobs", "until", "stop_cost", "restart_cost", "expect", "check_refuses"]


def read_scenarios(path: Path) -> dict[str, dict]:
    """Of two scenarios with one name, YAML would silently keep the second."""
    try:
        with path.open() as file:
            loader = yaml.SafeLoader(file)
            root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            sys.exit(f"{path} must map names to scenarios")
        if twice := [name for name, count in Counter(key.value for key, _ in root.value).items() if count > 1]:
            sys.exit(f"{path} has two scenarios named {twice[0]}")
        return loader.construct_document(root)
    except (OSError, yaml.YAMLError) as error:
        sys.exit(str(error))


def check_keys(scenario: dict) -> None:
    """A misspelt key would otherwise make a scenario that cannot fail."""
    expect = scenario.get("expect") or {}
    for given, known in ((scenario, KEYS), (expect, expectations.KEYS)):
        if unknown := [key for key in given if key not in known]:
            raise Failed(f"'{unknown[0]}' is not one of {', '.join(known)}")
    if "policy" not in scenario or bool(expect) == bool(scenario.get("check_refuses")):
        raise Failed("a scenario needs a policy, and either expect or check_refuses")
    if "mean_gpus" in expect and "between" not in expect:
        raise Failed("mean_gpus needs between")


def expand(rows: list[dict], zone: str) -> list[dict]:
    jobs = []
    for row in rows:
        cells = {key: str(value).lower() if isinstance(value, bool) else value for key, value in row.items()}
        count, every = cells.pop("count", None), seconds(cells.pop("every", 0))
        for i in range(count or 1):
            submit = int(seconds(row.get("submit", 0), zone) + i * every)
            jobs.append({"user": "u-" + row["team"].replace("/", "-")} | cells
                        | {"id": f"{row['id']}{i + 1}" if count else row["id"], "submit": submit})
    return sorted(jobs, key=lambda job: job["submit"])


def judge(scenario: dict, folder: Path) -> list[str]:
    check_keys(scenario)
    zone = scenario["policy"].get("timezone", "UTC")
    cluster = {key: scenario[key] for key in CLUSTER_KEYS if key in scenario}
    write_inputs(folder, cluster, scenario["policy"], expand(scenario.get("jobs", []), zone))
    done = allot("check", folder / "policy.yaml", "--cluster", folder / "cluster.yaml")
    if "check_refuses" in scenario:
        named = all(word in done.stderr for word in scenario["check_refuses"])
        return [] if done.returncode == 2 and named else [f"check should exit 2, naming {scenario['check_refuses']}"]
    if done.returncode:
        return [f"check refused the policy: {done.stderr.strip()[-300:]}"]
    until = seconds(scenario["until"], zone) if "until" in scenario else None
    replay = simulate(folder, scenario.get("stop_cost", 0), scenario.get("restart_cost", 0), until)
    return breaches(replay) + list(expectations.misses(replay, scenario["expect"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--only", default="*", metavar="GLOB", help="the scenarios whose names match")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave each one's inputs and runs in DIR/FILE/NAME")
    options = parser.parse_args()
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for path in options.files:
            for name, scenario in read_scenarios(path).items():
                if not fnmatchcase(name, options.only):
                    continue
                try:
                    faults = judge(scenario, Path(options.keep or scratch, path.stem, name))
                except Failed as error:
                    faults = [str(error)]
                print(f"{'FAIL' if faults else 'ok  '} {name}", *faults[:5], sep="\n       ", flush=True)
                failed += bool(faults)
                passed += not faults
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
