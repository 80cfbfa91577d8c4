"""A random mix of work and mishaps on a cluster that is set up as a real site's, judged by Slurm's own accounts.

ALLOT_SOAK_SEED chooses the mix, and ALLOT_SOAK_SECONDS says for how long jobs arrive. The clocks are real, so one seed
gives the same jobs and mishaps, but not the same schedule.
"""

import os
import random
import re
import sched
import time
import unittest
from collections import Counter, defaultdict
from dataclasses import dataclass

from lab import PATIENCE, USER, LabTest, end, eventually, require_lab

SEED = int(os.environ.get("ALLOT_SOAK_SEED", "1"))
SECONDS = int(os.environ.get("ALLOT_SOAK_SECONDS", "130"))
LIMITED_USER = "daemon"
MAX_JOBS = 2
QOS_GPUS = 4
# One team floods the cluster for this long, and the other then wants its guarantee back.
TURN = 26
FLOOD_KINDS = "array", "signal", "signal array"
OWNERS_KINDS = "dependent", "held", "requeue", "user", "qos", "array"
# From the end of a preempted run to the start of the job that it gave way to. A restart of a daemon may lie between.
HANDOVER = 25
# sacct rounds each time down to a second. allot takes those times, but starts no run before it decided on it.
ROUNDING = 1
# squeue forgets the start of a run that its owner requeues. If no poll saw it, it is booked from allot's decision.
UNSEEN_START = 15
# For allot to hear of a new reservation.
NEWS = 4

POLICY = """
version: 1
contract: {min_runtime: 12s, max_min_runtime: 1h, reclaim_after: 2s, grace: 20s}
teams:
  a: {guarantee: 8}
  b: {guarantee: 8}
"""

# It saves each second of work as a line, so that it resumes, and so that the test can tell that all was done.
WORK = """#!/bin/sh
seconds=$1 status=$2 requeues_itself=$3
name=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
trap 'exit 0' TERM USR1
touch "work/$name"
while [ "$(wc -l <"work/$name")" -lt "$seconds" ]; do
  sleep 1 & wait
  echo >>"work/$name"
  if [ "$requeues_itself" = True ] && [ -z "$SLURM_RESTART_COUNT" ]; then
    until scontrol requeue "$name"; do sleep 1; done
    sleep 60 & wait
  fi
done
exit "$status"
"""


@dataclass
class Submission:
    """What is drawn from the seed, and then what Slurm made of it."""

    at: float
    team: str
    user: str
    flags: list
    seconds: int
    status: int
    tasks: int = 0
    requeues_itself: bool = False
    held_for: float = 0
    parent: "Submission | None" = None
    id: str = ""
    released: float = 0

    def names(self):
        return [f"{self.id}_{task}" for task in range(self.tasks)] or [self.id]


@dataclass
class Row:
    """One run in sacct."""

    state: str
    exit_code: str
    start: int
    end: int
    gpus: int
    account: str


def draw(dice, earlier, at, team, is_flood):
    gpus = dice.choice([4, 4, 4, 2] if is_flood else [1, 1, 2, 4, 8])
    shape = ["--nodes=2", "--gpus-per-node=4"] if gpus == 8 else [dice.choice(["--gpus=", "--gres=gpu:"]) + str(gpus)]
    # The last fits only the second of its partitions.
    place = dice.choice([["-pshort", "-t4"], ["-plong", "-t30"], ["-pshort,long", "-t4"], ["-pshort,long", "-t30"]])
    terms = "--comment=allot: checkpoints" + (" min-runtime=1h" if is_flood or dice.random() < 0.5 else "")
    job = Submission(at, team, USER, [*shape, *place, terms], dice.randint(14, 18) if is_flood else dice.randint(2, 6),
                     dice.choice([0, 0, 0, 1, 7, 42]))
    kinds = FLOOD_KINDS if is_flood else OWNERS_KINDS
    # Each kind takes its turn, so that a short soak has them all.
    kind = kinds[len(earlier) % len(kinds)]
    if "signal" in kind:
        job.flags.append("--signal=B:USR1@5")
    match kind:
        case "array" | "signal array" if gpus < 8:
            job.tasks = 2 if is_flood else dice.randint(2, 3)
            job.flags.append(f"--array=0-{job.tasks - 1}" + dice.choice(["", "", "%2"]))
            job.requeues_itself = dice.random() < 0.3
        case "dependent":
            job.parent = dice.choice(earlier[-6:])
        case "held":
            job.held_for = dice.uniform(3, 15)
            job.flags.append("--hold")
        case "requeue":
            job.requeues_itself = True
        case "user" | "qos" as limit:
            job.tasks = MAX_JOBS + 1
            job.flags[:len(shape)] = ["--gpus=2", f"--array=0-{job.tasks - 1}"]
            if limit == "user":
                job.user = LIMITED_USER
            else:
                job.flags.append("--qos=capped")
    return job


def plan(dice):
    jobs = []
    for turn, start in enumerate(range(0, SECONDS, TURN)):
        flooder, owner = ("a", "b") if turn % 2 == 0 else ("b", "a")
        for at in sorted(dice.uniform(0, 2) for _ in range(3)):
            jobs.append(draw(dice, jobs, start + at, flooder, is_flood=True))
        for at in sorted(dice.uniform(6, 16) for _ in range(4)):
            jobs.append(draw(dice, jobs, start + at, owner, is_flood=False))
    return jobs


def ended_by_itself(run):
    """One that its owner requeued has no exit code."""
    return run["outcome"] == "finished" and run["exit_code"] is not None


def agrees(run, row):
    has_its_gpus = abs(run["allocated"] - row.gpus * (run["end"] - run["start"])) < 0.1
    lead = UNSEEN_START if run["outcome"] == "finished" and not ended_by_itself(run) else ROUNDING
    return has_its_gpus and -lead <= run["start"] - row.start <= ROUNDING and abs(run["end"] - row.end) <= ROUNDING


class Soak(LabTest):
    nodes = 4
    gpus = 4
    accounting = True
    topology = "SwitchName=left Nodes=n[1-2]\nSwitchName=right Nodes=n[3-4]\nSwitchName=spine Switches=left,right"
    settings = (
        "SelectTypeParameters=CR_Core_Memory",
        "DefMemPerGPU=60000",
        "DefCpuPerGPU=4",
        "AccountingStorageEnforce=associations,limits,qos",
        "PriorityType=priority/multifactor",
        "TopologyPlugin=topology/tree",
        "MinJobAge=3600",
        "PartitionName=short Nodes=ALL MaxTime=5",
        "PartitionName=long Nodes=ALL MaxTime=60",
    )
    policy = POLICY
    serves = False
    maxDiff = None

    def test_every_job_ends_once_none_is_stopped_in_vain_and_the_books_agree(self):
        print(f"ALLOT_SOAK_SEED={SEED} ALLOT_SOAK_SECONDS={SECONDS}")
        self.set_up_site()
        self.serve()
        dice = random.Random(SEED)
        self.submissions = plan(dice)
        self.holds = defaultdict(list)
        self.play(dice)
        self.await_the_end()

        self.rows = self.accounted_runs()
        self.jobs = {name: self.shown(f"slurm:{name}") for job in self.submissions for name in job.names()}
        print(len(self.jobs), "jobs:", dict(Counter(run["outcome"] for run in self.runs())))
        for check in self.check_ends, self.check_order, self.check_stops, self.check_gpu_time:
            with self.subTest(check.__name__):
                check()

    # The site

    def set_up_site(self):
        eventually(lambda: self.run_("sacctmgr", "-nP", "show", "cluster"))
        for words in (["qos", "capped", f"GrpTRES=gres/gpu={QOS_GPUS}"], ["account", "a,b"],
                      ["user", USER, "Account=a,b", "QOS=normal,capped", "DefaultQOS=normal"],
                      ["user", LIMITED_USER, "Account=a,b", f"MaxJobs={MAX_JOBS}"]):
            self.run_("sacctmgr", "--immediate", "add", *words)
        eventually(lambda: self.run_("sshare", "-nPaU", "-Aa,b").count("\n") == 3)
        (self.folder / "work.sh").write_text(WORK)
        (self.folder / "work").mkdir()
        (self.folder / "work").chmod(0o777)

    # What happens

    def play(self, dice):
        self.agenda = sched.scheduler(time.monotonic, time.sleep)
        for job in self.submissions:
            self.agenda.enter(job.at, 0, self.submit_planned, [job])
        mishaps = [self.restart_allot, self.restart_controller, self.requeue_one, self.hold_one] * max(2, SECONDS // 60)
        dice.shuffle(mishaps)
        for index, mishap in enumerate(mishaps):
            at = (index + dice.uniform(0.5, 1)) * SECONDS / len(mishaps)
            self.agenda.enter(at, 0, mishap, [random.Random(dice.random())])
        self.agenda.enter(SECONDS * 0.3, 0, self.reserve)
        self.agenda.run()

    def reserve(self):
        """No job's time limit lets it end before this, so Slurm keeps the node idle ahead of it too."""
        self.reserved = time.time()
        self.run_("scontrol", "create", "reservation", "Nodes=n4", "Users=root", "Flags=MAINT,IGNORE_JOBS",
                  "StartTime=now+20", "EndTime=now+35")

    def submit_planned(self, job):
        flags = job.flags
        if job.parent:
            kind = "afterany" if job.parent.tasks else "afternotok" if job.parent.status else "afterok"
            flags = [*flags, f"--dependency={kind}:{job.parent.id}"]
        job.id = self.run_("sbatch", "--parsable", "--output=%j.out", f"--account={job.team}", *flags, "work.sh",
                           job.seconds, job.status, job.requeues_itself, user=job.user)
        if job.held_for:
            self.agenda.enter(job.held_for, 0, self.release_planned, [job])

    def release_planned(self, job):
        job.released = time.time()
        self.run_("scontrol", "release", job.id, user=job.user)

    def restart_allot(self, dice):
        if self.server.poll() is None:
            end(self.server)
            self.agenda.enter(dice.uniform(1, 5), 0, self.serve)

    def restart_controller(self, dice):
        self.stop_controller()
        time.sleep(dice.uniform(1, 3))
        self.start_controller()

    def in_state(self, state):
        by_name = {name: job for job in self.submissions if job.id for name in job.names()}
        return [(name, by_name[name]) for name in self.run_("squeue", "-hr", f"-t{state}", "-o%i").split()]

    def requeue_one(self, dice):
        # Slurm would run a job again that had just ended.
        unfinished = [(name, job) for name, job in self.in_state("RUNNING")
                      if len(self.text(f"work/{name}")) < job.seconds - 4]
        if unfinished:
            name, job = dice.choice(unfinished)
            self.run_("scontrol", "requeue", name, user=job.user, check=False)  # allot may have come first.
        elif self.in_state("PENDING"):
            self.agenda.enter(2, 0, self.requeue_one, [dice])

    def hold_one(self, dice):
        if waiting := [(name, job) for name, job in self.in_state("PENDING") if not job.held_for]:
            name, job = dice.choice(waiting)
            self.holds[name].append(time.time())
            self.run_("scontrol", "hold", name, user=job.user, check=False)
            self.agenda.enter(dice.uniform(3, 10), 0,
                              lambda: self.run_("scontrol", "release", name, user=job.user, check=False))

    def await_the_end(self):
        """For as long as the queue gets shorter."""
        shortest, since = None, time.monotonic()
        while queue := self.run_("squeue", "-hr", "-o%i %T %r %k").splitlines():
            if shortest is None or len(queue) < shortest:
                shortest, since = len(queue), time.monotonic()
            self.assertLess(time.monotonic() - since, PATIENCE, "these jobs are stuck:\n" + "\n".join(queue))
            self.assertIsNone(self.server.poll())
            time.sleep(1)
        eventually(lambda: not self.ask("jobs", "--state", "waiting,running,stopping"))

    # The verdict

    def accounted_runs(self):
        def read():
            runs = defaultdict(list)
            text = self.run_("sacct", "-aDXPn", "-Snow-1days", "-oJobID,State,ExitCode,Start,End,AllocTRES,Account",
                             env=self.environment | {"SLURM_TIME_FORMAT": "%s"})
            for name, state, exit_code, start, ended, tres, account in (line.split("|") for line in text.splitlines()):
                if not ended.isdigit():
                    return None  # slurmdbd has not heard yet.
                if start.isdigit() and (gpus := re.search(r"gres/gpu=(\d+)", tres)):
                    runs[name].append(Row(state, exit_code, int(start), int(ended), int(gpus[1]), account))
            names = (name for job in self.submissions for name in job.names())
            is_complete = all(any(row.state != "REQUEUED" for row in runs[name]) for name in names)
            return is_complete and {name: sorted(rows, key=lambda row: row.start) for name, rows in runs.items()}
        return eventually(read)

    def runs(self):
        return [run | {"job": name} for name, job in self.jobs.items() for run in job["runs"]]

    def check_ends(self):
        wanted, found = {}, {}
        for job in self.submissions:
            for name in job.names():
                states = ("FAILED", "failed") if job.status else ("COMPLETED", "finished")
                wanted[name] = [(states[0], f"{job.status}:0")], states[1], job.status, False, True
                shown = self.jobs[name]
                found[name] = ([(row.state, row.exit_code) for row in self.rows[name] if row.state != "REQUEUED"],
                               shown["state"], shown["exit_code"],
                               any(ended_by_itself(run) for run in shown["runs"][:-1]),
                               len(self.text(f"work/{name}")) >= job.seconds)
        self.assertEqual({name: found[name] for name in found if found[name] != wanted[name]}, {})
        self.assertEqual(len(self.ask("jobs", "--all")), len(self.jobs))

    def check_order(self):
        for job in self.submissions:
            first_start = min(self.rows[name][0].start for name in job.names())
            self.assertGreaterEqual(first_start, int(job.released), job)
            for name in job.parent.names() if job.parent else []:
                self.assertGreaterEqual(first_start, self.rows[name][-1].end, job)

    def check_stops(self):
        by_id = {job["id"]: name for name, job in self.jobs.items()}
        stops = [run for run in self.runs() if run["outcome"] in ("preempted", "reclaimed")]
        self.assertIn("reclaimed", {run["outcome"] for run in stops}, "the soak was too calm to show anything")
        in_vain = []
        for run in stops:
            name = by_id[run["for"]]
            moments = [row.start for row in self.rows[name]] + self.holds[name]  # Its owner may have held it since.
            has_started = any(run["stop"] - 2 <= moment <= run["end"] + HANDOVER for moment in moments)
            could_not_know = run["stop"] - NEWS <= self.reserved <= run["end"] + NEWS
            if not has_started and not could_not_know:
                in_vain.append(f"{run['job']} at {run['stop']} for {name}, which started at {moments}")
        self.assertEqual(in_vain, [])

    def check_gpu_time(self):
        """Run by run, so that errors cannot cancel out, and then as `allot usage` adds them up."""
        strays = []
        for name, job in self.jobs.items():
            runs = list(job["runs"])
            for row in self.rows[name]:
                if run := next((run for run in runs if agrees(run, row)), None):
                    runs.remove(run)
                else:
                    strays.append(f"only sacct has {name} from {row.start} to {row.end} on {row.gpus} GPUs")
            strays += [f"only allot has {name} from {run['start']} to {run['end']}, {run['allocated']} GPU-seconds"
                       for run in runs if run["allocated"] > 0]
        self.assertEqual(strays, [])
        usage = {entry["team"]: entry["allocated"] for entry in self.ask("usage", "--by", "team")}
        for team in "a", "b":
            rows = [row for rows in self.rows.values() for row in rows if row.account == team]
            accounted = sum(row.gpus * (row.end - row.start) for row in rows)
            print(f"{team}: {usage[team]:.0f} GPU-seconds in allot and {accounted} in sacct")
            self.assertAlmostEqual(usage[team], accounted, delta=ROUNDING * sum(row.gpus for row in rows))


if __name__ == "__main__":
    require_lab()
    unittest.main()
