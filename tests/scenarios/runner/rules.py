"""The rules of scheduling that can be checked on any list of runs. Each yields a line for each breach."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from model import Gpus, Replay, Run, lineage

FOR_A_JOB = ("preempted", "reclaimed")
AFTER_MINIMUM = ("preempted", "reserved", "limit", "budget", "drained")


def breaches(replay: Replay) -> list[str]:
    rules = (whole_jobs, work_is_conserved, capacity_and_limits, minimum_runtimes, useful_preemption, guarantees,
             no_lost_work)
    return [line for rule in rules for line in rule(replay)]


def whole_jobs(replay: Replay) -> Iterator[str]:
    for run in replay.runs:
        job, nodes = run.job, [replay.nodes[name] for name in run.nodes]
        split = sum(run.nodes[name] < replay.nodes[name]["gpus"] for name in run.nodes)
        asked = int(job.row.get("nodes") or 0)
        shaped = list(run.nodes.values()) == [Fraction(job.gpus) / asked] * asked if asked else split <= 1
        if sum(run.nodes.values()) != job.gpus or not shaped:
            yield f"whole jobs: {job.id} asked for {job.gpus} GPUs and got {run.nodes}"
        if (0 < job.gpus < 1) != bool(run.shared_gpu):
            yield f"fractions: {job.id} asked for {job.gpus} GPUs and got the shared GPU '{run.shared_gpu}'"
        if job.row.get("gpu_model") and any(node.get("model") not in job.row["gpu_model"].split("|") for node in nodes):
            yield f"whole jobs: {job.id} ran on another GPU model"
        if any((job.row.get("data") or None) not in node.get("data", [None]) for node in nodes):
            yield f"data boundaries: {job.id} crossed a data boundary"


def work_is_conserved(replay: Replay) -> Iterator[str]:
    for job in replay.jobs.values():
        progress, free_from = 0.0, job.submit
        for run in replay.runs_of[job.id]:
            if run.start < free_from:
                yield f"accounting: {job.id} started at {run.start:.0f}, before it was submitted or its last run ended"
            if run.stop is not None and run.end != min(run.stop + replay.stop_cost, replay.until or run.end + 1):
                yield f"accounting: {job.id} did not keep its GPUs for the stop cost at {run.stop:.0f}"
            progress += replay.work(run) - replay.lost(run)
            if progress > job.duration + 0.01 or (run.outcome == "finished" and progress < job.duration - 0.01):
                yield f"accounting: {job.id} did {progress:.0f} s of work, of {job.duration:.0f} s"
            if run.charged != run.end - run.start and not may_be_uncharged(replay, run):
                yield f"accounting: {job.id} was charged {run.charged:.0f} s of a run of {run.end - run.start:.0f} s"
            free_from = run.end


def may_be_uncharged(replay: Replay, run: Run) -> bool:
    budgeted = any("budget" in replay.policy.teams[team] for team in lineage(run.job.team))
    return budgeted or run.job.row.get("tier") == "best-effort"


def capacity_and_limits(replay: Replay) -> Iterator[str]:
    events = [(run.start, 1, run) for run in replay.runs if run.end > run.start]
    events += [(run.end, -1, run) for _, _, run in events]
    on_node: defaultdict[str, Gpus] = defaultdict(int)
    on_gpu: defaultdict[str, Gpus] = defaultdict(int)
    in_team: defaultdict[tuple[str, str], Gpus] = defaultdict(int)
    for now, sign, run in sorted(events, key=lambda event: event[:2]):
        for node, gpus in run.nodes.items():
            if run.shared_gpu:
                was_in_use = on_gpu[run.shared_gpu] > 0
                on_gpu[run.shared_gpu] += sign * gpus
                gpus = int(was_in_use != (on_gpu[run.shared_gpu] > 0))  # Any fraction takes the GPU from its node.
                if on_gpu[run.shared_gpu] > 1 and sign > 0:
                    yield f"fractions: {run.shared_gpu} has {on_gpu[run.shared_gpu]} of a GPU in use at {now:.0f}"
            on_node[node] += sign * gpus
            if on_node[node] > replay.nodes[node]["gpus"] and sign > 0:
                yield f"capacity: {node} has {on_node[node]} GPUs in use at {now:.0f}"
        pool = replay.pool(run)
        for team in lineage(run.job.team):
            in_team[team, pool] += sign * run.job.gpus
            if sign > 0 and in_team[team, pool] > replay.policy.limit(team, pool, now):
                yield f"limits: {team} has {in_team[team, pool]} GPUs at {now:.0f}"


def minimum_runtimes(replay: Replay) -> Iterator[str]:
    for run in replay.runs:
        age = run.active_until - run.start
        if run.outcome in FOR_A_JOB and not run.job.preemptible:
            yield f"guarantees: {run.job.id} is not preemptible and was preempted"
        if run.charged and run.outcome in AFTER_MINIMUM and age < run.job.min_runtime:
            yield f"time-slicing: {run.job.id} was stopped after {age:.0f} s, before its minimum"
        if run.outcome == "reclaimed" and age < min(run.job.min_runtime, replay.policy.reclaim_after):
            yield f"time-slicing: {run.job.id} was reclaimed after only {age:.0f} s"


def useful_preemption(replay: Replay) -> Iterator[str]:
    for run in replay.runs:
        if run.outcome in FOR_A_JOB and run.end != replay.until:
            starts = (other.start for other in replay.runs_of.get(run.gave_way_to, []))
            if not any(run.active_until <= start <= run.end for start in starts):
                yield f"no useless preemption: {run.job.id} gave way to '{run.gave_way_to}', which did not start"


def guarantees(replay: Replay) -> Iterator[str]:
    """Runs preempted for another team were borrowing. A job that waits only for its victims counts as running."""
    victims: defaultdict[tuple[float, str, str], list[Run]] = defaultdict(list)
    for run in replay.runs:
        if run.outcome in FOR_A_JOB and run.gave_way_to in replay.jobs and not may_lose_guaranteed_gpus(replay, run):
            for team in set(lineage(run.job.team)) - set(lineage(replay.jobs[run.gave_way_to].team)):
                victims[run.active_until, team, replay.pool(run)].append(run)
    active: list[Run] = []
    seen = 0
    for (now, team, pool), stopped in sorted(victims.items()):
        while seen < len(replay.runs) and replay.runs[seen].start <= now + replay.stop_cost:
            active.append(replay.runs[seen])
            seen += 1
        active = [run for run in active if run.active_until >= now]
        held = [run for run in active if run.start + run.charged >= now and run.charged
                and team in lineage(run.job.team) and replay.pool(run) == pool]
        guarantee = replay.policy.guarantee(team, pool, now)
        covered = sum(run.job.gpus for run in covered_runs(held, stopped, guarantee) if run in stopped)
        if covered and sum(run.job.gpus for run in held) - covered < guarantee:
            yield f"guarantees: {team} lost guaranteed GPUs at {now:.0f}"


def may_lose_guaranteed_gpus(replay: Replay, run: Run) -> bool:
    """It was moved, held more than its GPUs' part of a node, or met a pool that may have shrunk."""
    moved = any(run.end == other.start for other in replay.runs_of[run.job.id]) and not replay.lost(run)
    node = replay.nodes[next(iter(run.nodes))]
    greedy = any(size(run.job.row.get(kind) or 0) * node["gpus"] > size(node[kind]) * run.job.gpus
                 for kind in ("cpus", "memory") if kind in node)
    shrunk = any(outage.get("from", 0) <= run.active_until < outage.get("until", 2**62) for outage in replay.outages)
    return moved or greedy or shrunk or may_be_uncharged(replay, run)


def size(value: object) -> float:
    """CPUs, or memory in GiB."""
    return float(str(value).removesuffix("GiB"))


def no_lost_work(replay: Replay) -> Iterator[str]:
    for run in replay.runs:
        job = run.job
        if run.outcome in FOR_A_JOB + AFTER_MINIMUM and job.row.get("tier") != "best-effort":
            if replay.lost(run) > replay.policy.max_loss(job.row):
                yield f"no lost work: {job.id} lost {replay.lost(run):.0f} s of work at {run.stop:.0f}"


def covered_runs(held: list[Run], stopped: list[Run], guarantee: float) -> Iterator[Run]:
    """Those that fit in the guarantee, oldest first. Among equals, the stopped ones count as the youngest."""
    for run in sorted(held, key=lambda run: (run.job.preemptible, run.start, run in stopped)):
        if run.job.gpus <= guarantee:
            guarantee -= run.job.gpus
            yield run
