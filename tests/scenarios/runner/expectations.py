"""Compares a replay with what its scenario has under `expect`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from model import Replay, Run, lineage, seconds
from simulate import Failed

TIMES = {
    "start": lambda runs: runs[0].start,
    "wait": lambda runs: runs[0].start - runs[0].job.submit,
    "stop": lambda runs: runs[0].active_until,
    "end": lambda runs: runs[-1].end,
}
KEYS = [*TIMES, "outcomes", "placed", "spans", "stops", "mean_gpus", "between"]


def within(value: float, wanted: Any, zone: str) -> bool:
    low, high = wanted if isinstance(wanted, list) else (wanted, wanted)
    return seconds(low, zone) <= value <= seconds(high, zone)


def mean_gpus(replay: Replay, team: str, begin: float, end: float) -> float:
    if team not in replay.policy.teams:
        raise Failed(f"mean_gpus names '{team}', which is no team")
    runs = (run for run in replay.runs if team in lineage(run.job.team))
    return sum(run.job.gpus * max(0, min(run.end, end) - max(run.start, begin)) for run in runs) / (end - begin)


def domains(replay: Replay, runs: list[Run], level: str) -> int:
    """How many of them the last run lies in. Nodes that name none count as one."""
    nodes = [replay.nodes[name] for name in (runs[-1].nodes if runs else [])]
    return len({(node | node.get("domains", {})).get(level) for node in nodes})


def misses(replay: Replay, expect: dict) -> Iterator[str]:
    zone = replay.policy.zone

    def jobs_under(key: str) -> Iterator[tuple[str, list[Run], Any]]:
        for pattern, wanted in expect.get(key, {}).items():
            found = [(job, runs, wanted) for job, runs in replay.runs_of.items() if fnmatchcase(job, pattern)]
            if not found:
                raise Failed(f"{key} names '{pattern}', which matches no job")
            yield from found

    for key, read in TIMES.items():
        for job, runs, wanted in jobs_under(key):
            if not runs or not within(read(runs), wanted, zone):
                yield f"{key} of {job} is {f'{read(runs):.0f}' if runs else 'never'}, not {wanted}"
    for job, runs, wanted in jobs_under("outcomes"):
        if [run.outcome for run in runs] != wanted:
            yield f"{job} had runs {[run.outcome for run in runs]}, not {wanted}"
    for job, runs, wanted in jobs_under("placed"):
        if not runs or not all(fnmatchcase(node, wanted) for node in runs[-1].nodes):
            yield f"{job} ran last on {runs[-1].nodes if runs else 'nothing'}, not {wanted}"
    for job, runs, levels in jobs_under("spans"):
        for level, wanted in levels.items():
            if not within(domains(replay, runs, level), wanted, zone):
                yield f"{job} ran last on {domains(replay, runs, level)} of the level {level}, not {wanted}"
    stops = sum(run.stop is not None for run in replay.runs)
    if "stops" in expect and not within(stops, expect["stops"], zone):
        yield f"{stops} runs were stopped, not {expect['stops']}"
    for team, wanted in expect.get("mean_gpus", {}).items():
        used = mean_gpus(replay, team, *(seconds(edge, zone) for edge in expect["between"]))
        if not within(used, wanted, zone):
            yield f"{team} had {used:.2f} GPUs on average, not {wanted}"
