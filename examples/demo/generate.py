#!/usr/bin/env python3
"""Prints jobs.csv: a made-up week in which every team runs small jobs by day, and now and then a burst of large ones.

usage: examples/demo/generate.py > examples/demo/jobs.csv
"""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

SEED = 1
MONDAY = datetime(2027, 3, 1)
DAYS = 7
HOUR = 3600
GUARANTEES = {"language": 48, "vision": 32, "speech": 24, "robotics": 16, "students": 8}


class Job(NamedTuple):
    submit: float
    team: str
    gpus: int
    duration: float


def daily_work(draw: random.Random, team: str) -> Iterator[Job]:
    """Tests and small experiments, around the middle of each day."""
    for day in range(DAYS):
        for _ in range(10 + GUARANTEES[team] // 2 if day < 5 else 5):
            submit = (24 * day + draw.triangular(7, 21)) * HOUR
            yield Job(submit, team, draw.choice([1, 1, 1, 2, 2, 4, 8]), min(draw.lognormvariate(7, 1.2), 8 * HOUR))


def bursts(draw: random.Random, team: str) -> Iterator[Job]:
    """Sweeps and training runs that together want two to four times the team's guarantee. Each job fits in it."""
    guarantee = GUARANTEES[team]
    for day in draw.sample(range(DAYS - 1), 3):
        submit = (24 * day + draw.uniform(9, 19)) * HOUR
        gpus = draw.choice([size for size in (2, 4, 8, 16, 32) if guarantee // 8 <= size <= guarantee * 2 // 3])
        hours = draw.uniform(5, 14)
        for number in range(round(guarantee * draw.uniform(2, 4) / gpus)):
            yield Job(submit + 20 * number, team, gpus, hours * draw.uniform(0.7, 1.3) * HOUR)


def main() -> None:
    draw = random.Random(SEED)
    jobs = sorted(job for team in GUARANTEES for kind in (daily_work, bursts) for job in kind(draw, team))
    print("id,team,user,submit,gpus,duration")
    for number, job in enumerate(jobs, start=1):
        submit = (MONDAY + timedelta(seconds=round(job.submit))).isoformat()
        print(f"{number},{job.team},{job.team}-{draw.randint(1, 4)},{submit},{job.gpus},{round(job.duration)}")


if __name__ == "__main__":
    main()
