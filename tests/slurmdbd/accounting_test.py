"""Submits jobs to a real Slurm with slurmdbd on MariaDB, and checks that an import gives them back."""

import getpass
import os
import re
import time
import unittest

from harness import PROGRAM, ROOT, Trial, free_ports, main, run, scratch_folder, until

SLURM_LAB = ROOT / "tests" / "labs" / "slurm" / "slurm-lab.sh"
ACCOUNTING_LAB = SLURM_LAB.with_name("accounting-lab.sh")


def state_of(job):
    return run("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job).strip()


def accounted():
    return sorted(run("sacct", "-aDXPn", "-S", "now-1hours", "-o", "JobName,State").splitlines())


def json_parsers():
    """Each release can print the JSON of those before it, and numbers in two ways."""
    if " 22." in run("sacct", "--version"):
        return []
    versions = re.findall(r"v0\.0\.\d+", run("sacct", "--json=list"))
    assert len(versions) > 1
    return [*versions, versions[-1] + "+complex"]


class Accounting(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = scratch_folder(cls.addClassCleanup)
        cls.start_slurm()
        cls.add_accounts()
        cls.began = int(time.time())
        cls.submit_jobs()
        cls.live = Trial(cls.folder / "live")

    @classmethod
    def start_slurm(cls):
        port = free_ports(4)
        settings = run(ACCOUNTING_LAB, "up", cls.folder / "db", port)
        cls.addClassCleanup(run, ACCOUNTING_LAB, "down", cls.folder / "db")
        settings += "SelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=1024\n"
        settings += "SchedulerParameters=batch_sched_delay=0,bf_interval=1\n"  # Only backfill starts a job of parts.
        settings += "PriorityType=priority/multifactor\nPreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
        settings += "PartitionName=urgent Nodes=n2 PriorityTier=2\nAccountingStoreFlags=job_comment\n"
        environment = dict(os.environ, LAB_PORT=str(port + 1), LAB_CONF=settings, LAB_NODE=" Features=old,new")
        run(SLURM_LAB, "up", cls.folder / "slurm", 2, 4, env=environment)
        cls.addClassCleanup(run, SLURM_LAB, "down", cls.folder / "slurm")
        os.environ["SLURM_CONF"] = str(cls.folder / "slurm" / "slurm.conf")

    @classmethod
    def add_accounts(cls):
        until(lambda: run("sacctmgr", "-nP", "show", "cluster"), "the cluster to register")
        run("sacctmgr", "-i", "add", "account", "research", "fairshare=30")
        run("sacctmgr", "-i", "add", "account", "nlp", "parent=research", "fairshare=2", "grptres=gres/gpu=6")
        run("sacctmgr", "-i", "add", "account", "vision", "parent=research", "fairshare=5")
        run("sacctmgr", "-i", "add", "account", "product", "fairshare=10")
        run("sacctmgr", "-i", "add", "user", getpass.getuser(), "account=nlp,vision,product")
        until(lambda: run("sshare", "-nP", "-U", "-A", "nlp,vision,product").count("\n") == 3, "the accounts")

    @classmethod
    def submit(cls, name, script, *flags):
        return run("sbatch", "--parsable", "-J", name, *flags, "--wrap", script, cwd=cls.folder).strip()

    @classmethod
    def submit_jobs(cls):
        ids = cls.ids = {}
        ids["gang"] = cls.submit("gang", "srun sleep 2", "-Anlp", "-N2", "--gres=gpu:fake:3", "-t1-2", "--mem=3G")
        ids["sweep"] = cls.submit("a|b", "true", "-Avision", "--array=0-2", "--gpus=1", "-c2", "-t10")
        ids["broken"] = cls.submit("broken", "exit 7", "-Aproduct", "--gres=gpu:2")
        ids["parts"] = cls.submit("parts", "true", "-Aproduct", "--gpus=1", ":", "-Aproduct", "-Jparts", "--gpus=2")
        ids["typed"] = cls.submit("typed", "env | sort\ntrue || false", "-Aproduct", "--gpus=1", "-Cold|new",
                                  "--comment=to do:\nmore|less")
        cls.submit("plain", "true", "-Aproduct")
        until(lambda: not run("squeue", "--noheader"), "the first jobs to end")

        # Each sleeps in its first run only.
        script = '[ -n "$SLURM_RESTART_COUNT" ] || { touch began-$SLURM_JOB_NAME; sleep 300; }'
        ids["requeued"] = cls.submit("requeued", script, "-Anlp", "--gres=gpu:4", "-wn1")
        ids["preempted"] = cls.submit("preempted", script, "-Avision", "--gres=gpu:4", "-wn2")
        until(lambda: len(list(cls.folder.glob("began-*"))) == 2, "two jobs to begin")
        time.sleep(1)  # Slurm tells a job's runs apart by the second of their submission.
        run("scontrol", "requeue", ids["requeued"])
        ids["urgent"] = cls.submit("urgent", "true", "-Aproduct", "--gres=gpu:4", "-purgent")
        for job in ids["requeued"], ids["preempted"]:
            until(lambda: state_of(job) == "PENDING", "a requeue")
            time.sleep(2)  # Sooner, the node takes the new run for the one that it has ended.
            run("scontrol", "update", f"job={job}", "StartTime=now")
        until(lambda: not run("squeue", "--noheader"), "the second runs to end")

        ids["shrunk"] = cls.submit("shrunk", "sleep 300", "-Anlp", "-N2", "--gres=gpu:1")
        until(lambda: state_of(ids["shrunk"]) == "RUNNING", "a job to run")
        time.sleep(1)
        run("scontrol", "update", f"job={ids['shrunk']}", "NumNodes=1", cwd=cls.folder)
        time.sleep(1)
        run("scancel", ids["shrunk"])

        ids["running"] = cls.submit("running", "sleep 600", "-Anlp", "--gres=gpu:4", "-wn1")
        until(lambda: state_of(ids["running"]) == "RUNNING", "a job to run")
        cls.submit("waiting", "true", "-Avision", "--gres=gpu:1", "-wn1", "--array=1-9:2")
        run("scancel", cls.submit("unwanted", "true", "-Avision", "--gres=gpu:1", "-wn1"))
        last = {"running|RUNNING", "waiting|PENDING", "requeued|COMPLETED", "preempted|COMPLETED",
                f"unwanted|CANCELLED by {os.getuid()}"}
        until(lambda: last <= set(accounted()), "slurmdbd to have it all")

    def test_the_jobs_are_those_that_were_submitted(self):
        ids = self.ids
        task = ("a|b", "research/vision", "1", "", "2", "2GiB", "10m")
        found = self.live.columns("name", "team", "gpus", "nodes", "cpus", "memory", "time_limit")
        self.assertEqual(
            # Backfill gives a year to a job without a limit.
            {job: (*cells[:-1], cells[-1].replace("365d", "")) for job, cells in found.items()},
            {
                ids["gang"]: ("gang", "research/nlp", "6", "2", "2", "6GiB", "1d2h"),
                **{f"{ids['sweep']}_{index}": task for index in range(3)},
                ids["broken"]: ("broken", "product", "2", "", "1", "1GiB", ""),
                ids["parts"] + "+0": ("parts", "product", "1", "", "1", "1GiB", ""),
                ids["parts"] + "+1": ("parts", "product", "2", "", "1", "1GiB", ""),
                ids["typed"]: ("typed", "product", "1", "", "1", "1GiB", ""),
                ids["shrunk"]: ("shrunk", "research/nlp", "2", "2", "2", "2GiB", ""),
                ids["shrunk"] + "#2": ("shrunk", "research/nlp", "1", "", "1", "1GiB", ""),
                ids["requeued"]: ("requeued", "research/nlp", "4", "", "1", "1GiB", ""),
                ids["requeued"] + "#2": ("requeued", "research/nlp", "4", "", "1", "1GiB", ""),
                ids["preempted"]: ("preempted", "research/vision", "4", "", "1", "1GiB", ""),
                ids["urgent"]: ("urgent", "product", "4", "", "1", "1GiB", ""),
                ids["running"]: ("running", "research/nlp", "4", "", "1", "1GiB", ""),
            },
        )
        alike = set(self.live.columns("user", "pool", "gpu_model").values())
        self.assertEqual(alike, {(getpass.getuser(), "gpu", "fake")})
        self.assertEqual(self.live.jobs[ids["requeued"] + "#2"]["after"], ids["requeued"])
        for why in "without GPUs", "had not started", "ended before they started":
            self.assertEqual(self.live.skipped(why), 1, why)

    def test_the_times_are_the_real_ones(self):
        for job in self.live.jobs.values():
            self.assertTrue(self.began <= int(job["submit"]) <= int(job["real_start"]) <= time.time(), job)
        self.assertGreaterEqual(int(self.live.jobs[self.ids["gang"]]["duration"]), 2)
        stopped, resumed = map(int, self.live.jobs[self.ids["preempted"]]["real_pauses"].split("/"))
        self.assertTrue(stopped <= int(self.live.jobs[self.ids["urgent"]]["real_start"]) <= resumed)

    def test_the_nodes_and_the_shares_are_those_that_were_set(self):
        node = "- {{name: n{}, gpus: 4, pool: gpu, model: fake, cpus: 32, memory: 500GiB}}"
        self.assertEqual(self.live.nodes, [node.format(1), node.format(2)])
        for team in r"product:.*\s+share: 10\n", r"research:\s+share: 30\n", r"nlp:.*\s+share: 2\s+limit: 6\n":
            self.assertRegex(self.live.policy, team)
        run(PROGRAM, "check", self.folder / "live" / "policy.yaml", "--cluster", self.folder / "live" / "cluster.yaml")

    def test_the_replay_stands_beside_what_happened(self):
        real, share = self.live.replays["real"], self.live.replays["share"]
        self.assertEqual((real["finished"], real["stops"], share["finished"], share["stops"]), (15, 1, 15, 0))
        self.assertAlmostEqual(real["delivered_gpu_hours"], share["delivered_gpu_hours"])

    def test_files_in_every_form_give_the_same(self):
        sacct = ["sacct", "-aD", "-S", "now-1hours"]
        sinfo = ["sinfo", "-N", "-o", "%N %P %G %c %m"]
        columns = ("JobID,JobName,User,Account,Partition,State,Submit,Eligible,Start,End,Elapsed,Timelimit,NodeList,"
                   "AllocTRES,ReqTRES")
        fields = columns.replace("TRES", "TRES%80").replace("JobID", "JobID%20").replace("Elapsed", "Elapsed%5")
        forms = {
            "all": ([*sacct, "-p", "-o", "ALL"], ["sinfo", "-N", "-o", "%all"]),
            "fields": ([*sacct, "-o", fields + ",SubmitLine%-99"],
                       ["sinfo", "-NO", "NodeList,Partition,Gres,CPUs,Memory"]),
            "json": ([*sacct, "--json"], ["sinfo", "--json"]),
        }
        for index, delimiter in enumerate([",", "|#", "\t", " | "]):
            forms[f"delimiter{index}"] = ([*sacct, "-P", f"--delimiter={delimiter}", "-o", columns], sinfo)
        for parser in json_parsers():
            forms[parser] = ([*sacct, f"--json={parser}"], ["sinfo", f"--json={parser}"])
        shares = self.folder / "sshare.txt"
        shares.write_text(run("sshare", "-a"))
        for form, commands in forms.items():
            with self.subTest(form):
                files = [self.folder / f"{command[0]}.{form}" for command in commands]
                for file, command in zip(files, commands):
                    file.write_text(run(*command, env=dict(os.environ, TZ="Asia/Kolkata")))
                words = [files[0], "--sinfo", files[1], "--shares", shares, "--timezone", "Asia/Kolkata"]
                trial = Trial(self.folder / form, *words)
                trial.jobs[self.ids["running"]]["duration"] = self.live.jobs[self.ids["running"]]["duration"]
                self.assertEqual(trial.jobs, self.live.jobs)
                self.assertEqual(trial.nodes, self.live.nodes)
                self.assertEqual(trial.skipped("cannot be read"), 0)


if __name__ == "__main__":
    main(programs=["slurmctld", "slurmd", "sacct", "munged", "slurmdbd", "mariadbd", "ss"])
