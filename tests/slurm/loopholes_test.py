"""Each way to get a GPU from Slurm is governed and charged."""

import unittest

from lab import USER, eventually, require_lab
from site_lab import BORROWS, UNTIL_FINISH, SiteTest


class Shards(SiteTest):
    share, each = "shard", 4
    settings = ("GresTypes=gpu,shard",)
    node_line = ",shard:32"
    gres = "Name=shard Count=32"

    def test_a_part_of_a_gpu_is_charged_and_gives_way_to_a_guarantee(self):
        self.running("-Ab", "--gpus=8", "--comment=allot: preemptible=false")
        job = self.running("-Ab", f"--gres={self.share}:{self.each // 4}", BORROWS)
        self.assertEqual(self.shown(f"slurm:{job}")["gpus"], 0.25)
        self.running("-Aa", "--gpus=8")
        self.assertEqual(self.outcomes(f"slurm:{job}"), ["reclaimed"])


class Mps(Shards):
    share, each = "mps", 100
    settings = ("GresTypes=gpu,mps",)
    node_line = ",mps:800"
    gres = "Name=mps Count=800"


class WholeNodes(SiteTest):
    """The default partition also has a node without GPUs."""

    settings = ("NodeName=c1 NodeAddr=127.0.0.1 Port=SPARE_PORT CPUs=8", "PartitionName=only Nodes=n[1-2]",
                "PartitionName=whole Nodes=n[1-2] OverSubscribe=EXCLUSIVE")

    def test_a_job_that_takes_a_node_is_charged_for_its_gpus(self):
        for flags in ["-ponly", "--exclusive"], ["-pwhole"], ["--exclusive", "-c16"]:
            job = self.sbatch("-Aa", *flags, script="true")
            shown = self.shown(f"slurm:{job}", "finished")
            self.assertEqual((shown["gpus"], len(shown["runs"])), (8, 1), flags)

    def test_it_is_held_meanwhile(self):
        others = self.fill_for_b()
        job = self.sbatch("-Ab", "-ponly", "--exclusive")
        self.await_comment(job, "allot says")
        self.assertNotEqual(self.attempt("scontrol", "release", job, user=USER).returncode, 0)
        self.assert_untouched(others)

    def test_one_that_fits_on_a_node_without_gpus_is_left_to_slurm_for_those(self):
        self.in_background("slurmd", "-D", "-N", "c1", log="c1.log")
        array = self.sbatch("-Aa", "--exclusive", "--array=1-2", script="echo $SLURMD_NODENAME >>nodes")
        eventually(lambda: self.text("nodes") == "c1\nc1\n")
        self.await_state(f"{array}_2", "COMPLETED")
        self.assertEqual(self.ask("jobs"), [])


class Heterogeneous(SiteTest):
    nodes = 3
    settings = ("SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1",)

    def submit_parts(self, *parts, script):
        (self.folder / "job.sh").write_text(f"#!/bin/sh\n{script}\n")
        words = [word for part in parts for word in (":", "-Aa", "--output=%j.out", *part)][1:]
        return self.run_("sbatch", "--parsable", *words, "job.sh", user=USER)

    def test_it_is_one_job_that_starts_stops_and_resumes_whole(self):
        job = self.submit_parts(["--gpus=2", BORROWS], ["-N2", "--gres=gpu:8"], script=UNTIL_FINISH)
        self.await_state(job, "RUNNING\nRUNNING")
        shown = self.shown(f"slurm:{job}")
        self.assertEqual(sorted(part["gpus"] for part in shown["runs"][0]["nodes"]), [2, 8, 8])
        self.await_state(self.sbatch("-Ab", "--gpus=8", script="true"), "COMPLETED")
        self.finish()
        self.shown(f"slurm:{job}", "finished")
        self.assertEqual(self.outcomes(f"slurm:{job}"), ["reclaimed", "finished"])

    def test_a_part_without_gpus_comes_too_and_its_owner_can_hold_it(self):
        job = self.submit_parts(["-c2", "--hold"], ["--gpus=4", "--hold"], script="exit 3")
        self.await_reason(f"slurm:{job}", "scontrol release")
        self.run_("scontrol", "release", job, user=USER)
        shown = self.shown(f"slurm:{job}", "failed")
        self.assertEqual((shown["gpus"], shown["exit_code"], len(shown["runs"])), (4, 3, 1))


if __name__ == "__main__":
    require_lab()
    unittest.main()
