"""Slurm's blocks and its tree of switches."""

import unittest

from lab import require_lab
from site_lab import SiteTest


class Blocks(SiteTest):
    nodes = 4
    settings = ("TopologyPlugin=topology/block",)
    topology = "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockSizes=2"

    def test_a_job_lies_in_one_block_or_waits_for_one(self):
        self.running("-Ab", "--gres=gpu:8", "-wn1")
        job = self.running("-Aa", "-N2", "--gres=gpu:8")
        self.assertEqual((self.field(job, "NodeList"), self.outcomes(f"slurm:{job}")), ("n[3-4]", ["running"]))
        self.run_("scancel", job)
        self.running("-Ab", "--gres=gpu:8", "-wn4")
        own = self.submit("--team=a", "--gpus=16", script="true")
        for waiting in "slurm:" + self.sbatch("-Aa", "-N2", "--gres=gpu:8"), own:
            self.await_reason(waiting, "block")
            self.assertEqual(self.outcomes(waiting), [])

    def test_a_job_in_segments_runs_and_has_its_own_exclusions_after_a_requeue(self):
        job = self.running("-Aa", "-N4", "--segment=2", "--gres=gpu:8")
        self.assertEqual(self.outcomes(f"slurm:{job}"), ["running"])
        self.run_("scancel", job)
        job = self.running("-Aa", "-N2", "--gres=gpu:8")
        first = self.field(job, "NodeList")
        self.allot("drain", "n1" if first == "n[1-2]" else "n3")
        self.run_("scontrol", "requeue", job)
        self.shown(f"slurm:{job}", "running")
        self.await_state(job, "RUNNING")
        self.assertNotEqual(self.field(job, "NodeList"), first)


class Tree(SiteTest):
    nodes = 4
    settings = ("TopologyPlugin=topology/tree",)
    topology = "SwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n[3-4]\nSwitchName=top Switches=s[1-2]"

    def test_a_job_gets_the_fewest_switches(self):
        self.running("-Ab", "--gres=gpu:8", "-wn1")
        self.assertEqual(self.field(self.running("-Aa", "-N2", "--gres=gpu:8"), "NodeList"), "n[3-4]")

    def test_it_waits_for_one_switch_as_long_as_it_has_asked(self):
        for node in "n1", "n4":
            self.running("-Ab", "--gres=gpu:8", f"-w{node}")
        job = self.sbatch("-Aa", "-N2", "--gres=gpu:8", "--switches=1@0:10")
        self.await_reason(f"slurm:{job}", "switch")
        self.await_state(job, "RUNNING")
        shown = self.shown(f"slurm:{job}")
        self.assertEqual([run["outcome"] for run in shown["runs"]], ["running"])
        self.assertGreaterEqual(shown["runs"][0]["start"] - shown["submitted"], 10)


if __name__ == "__main__":
    require_lab()
    unittest.main()
