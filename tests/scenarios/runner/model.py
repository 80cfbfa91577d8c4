"""A replay's inputs and runs, read without any of allot's code."""

import csv
import re
from dataclasses import dataclass
from datetime import date, datetime
from fractions import Fraction
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import yaml

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

Gpus = int | Fraction


def seconds(value: Any, zone: str = "UTC") -> float:
    """A duration or a time, in seconds."""
    text = value.isoformat() if isinstance(value, date) else str(value)
    if re.match(r"\d{4}-\d\d-\d\d", text):
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))).timestamp()
    parts = re.findall(r"(\d+)([smhd])", text)
    return sum(int(n) * UNITS[unit] for n, unit in parts) if parts else float(text)


def amount(text: str) -> Gpus:
    return int(text) if text.isdigit() else Fraction(text)


def lineage(team: str) -> list[str]:
    """'a/b' gives ['a', 'a/b']."""
    parts = team.split("/")
    return ["/".join(parts[: i + 1]) for i in range(len(parts))]


class Policy:
    """The parts of a policy that the rules need."""

    def __init__(self, raw: dict) -> None:
        self.zone: str = raw.get("timezone", "UTC")
        contract = {"min_runtime": "1h", "reclaim_after": "10m", "max_loss": "15m"} | raw.get("contract", {})
        self.min_runtime = seconds(contract["min_runtime"])
        self.reclaim_after = seconds(contract["reclaim_after"])
        self._max_loss: str = contract["max_loss"]
        self.classes: dict[str, dict] = raw.get("classes", {})
        self.teams: dict[str, dict] = {}
        self._add("", raw)

    def _add(self, prefix: str, parent: dict) -> None:
        for name, team in parent.get("teams", {}).items():
            self.teams[prefix + name] = team or {}
            self._add(f"{prefix}{name}/", team or {})

    def guarantee(self, team: str, pool: str, now: float) -> float:
        if "guarantee" in self.teams[team]:
            return self._amount(self.teams[team]["guarantee"], pool, now, 0)
        return sum(self.guarantee(f"{team}/{child}", pool, now) for child in self.teams[team].get("teams", {}))

    def limit(self, team: str, pool: str, now: float) -> float:
        return self._amount(self.teams[team].get("limit", []), pool, now, float("inf"))

    def max_loss(self, row: dict[str, str]) -> float:
        """The most work that one stop may cost the job."""
        stated = self._max_loss
        for team in lineage(row["team"]):
            stated = self.teams[team].get("contract", {}).get("max_loss", stated)
        accepted = (stated, row.get("max_loss") or 0)
        return max(float("inf") if value == "unlimited" else seconds(value) for value in accepted)

    def preemptible(self, row: dict[str, str]) -> bool:
        kind = row.get("class") or "training"
        default = self.classes.get(kind, {}).get("preemptible", kind != "serving")
        return row["preemptible"] == "true" if row.get("preemptible") else default

    def _amount(self, rules: int | list[dict], pool: str, now: float, otherwise: float) -> float:
        if isinstance(rules, int):
            return rules
        matching = (rule for rule in rules if rule.get("pool", pool) == pool and self._matches(rule, now))
        return next((rule["gpus"] for rule in matching), otherwise)

    def _matches(self, rule: dict, now: float) -> bool:
        if not seconds(rule.get("from", 0), self.zone) <= now < seconds(rule.get("until", 2**62), self.zone):
            return False
        local = datetime.fromtimestamp(now, ZoneInfo(self.zone))
        clock, day = local.strftime("%H:%M"), local.weekday()
        opens, closes = rule.get("hours", "00:00-24:00").split("-")
        if opens > closes and clock < closes:
            day = (day - 1) % 7
        elif clock < opens or opens < closes <= clock:
            return False
        days = rule.get("days", "mon-sun").split("-")
        return DAYS.index(days[0]) <= day <= DAYS.index(days[-1])


@dataclass
class Job:
    id: str
    team: str
    submit: float
    gpus: Gpus
    duration: float
    min_runtime: float
    preemptible: bool
    row: dict[str, str]

    def saved(self, work: float, told_to_stop: bool) -> float:
        """What outlives a run that did this much work and did not finish."""
        if self.row.get("checkpoint_every"):
            return work - work % seconds(self.row["checkpoint_every"])
        resumable = self.row.get("resumable") or str(self.row.get("class") != "interactive").lower()
        return work if told_to_stop and self.row.get("checkpoints") != "false" and resumable == "true" else 0


@dataclass(eq=False)
class Run:
    job: Job
    start: float
    stop: float | None
    end: float
    nodes: dict[str, Gpus]
    shared_gpu: str  # For a fraction: "h-1/3".
    charged: float
    outcome: str
    gave_way_to: str

    @property
    def active_until(self) -> float:
        return self.end if self.stop is None else self.stop


@dataclass
class Replay:
    """One simulation: what went in and what came out."""

    nodes: dict[str, dict]
    policy: Policy
    jobs: dict[str, Job]
    runs: list[Run]
    runs_of: dict[str, list[Run]]
    stop_cost: float
    restart_cost: float
    until: float | None
    outages: list[dict]

    def pool(self, run: Run) -> str:
        return self.nodes[next(iter(run.nodes))].get("pool", "default")

    def work(self, run: Run) -> float:
        restart = self.restart_cost if run is not self.runs_of[run.job.id][0] else 0
        return max(0, run.active_until - run.start - restart)

    def lost(self, run: Run) -> float:
        """Seconds of work that the run did in vain."""
        if run.outcome in ("finished", "running"):
            return 0
        return self.work(run) - run.job.saved(self.work(run), run.outcome != "node-failed")


def read_nodes(path: Path) -> dict[str, dict]:
    nodes = {}
    for group in yaml.safe_load(path.read_text())["nodes"]:
        numbered = [f"{group['name']}-{i + 1}" for i in range(group.get("count", 0))]
        nodes |= dict.fromkeys(numbered or [group["name"]], group)
    return nodes


def read_jobs(path: Path, policy: Policy) -> dict[str, Job]:
    with path.open(newline="") as file:
        return {
            row["id"]: Job(row["id"], row["team"], seconds(row["submit"], policy.zone), amount(row["gpus"]),
                           seconds(row["duration"]), seconds(row.get("min_runtime") or policy.min_runtime),
                           policy.preemptible(row), row)
            for row in csv.DictReader(file)
        }


def read_runs(path: Path, jobs: dict[str, Job]) -> list[Run]:
    with path.open(newline="") as file:
        runs = [
            Run(jobs[row["job"]], float(row["start"]), float(row["stop"]) if row["stop"] else None, float(row["end"]),
                {place.split("/")[0]: amount(n) for place, n in (part.rsplit(":", 1) for part in row["nodes"].split())},
                row["nodes"].split(":")[0] if "/" in row["nodes"] else "",
                float(row["charged"]), row["outcome"], row["for"])
            for row in csv.DictReader(file)
        ]
    return sorted(runs, key=lambda run: run.start)
