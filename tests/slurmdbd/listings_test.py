"""Imports what sacct printed in the Slurm lab."""

import os
import subprocess
import unittest
from pathlib import Path

from harness import PROGRAM, Trial, main, run, scratch_folder

WITH_STEPS = Path(__file__).with_name("sacct-steps.psv")
WITH_REQUEUE = Path(__file__).with_name("sacct-allocations.psv")


class Listings(unittest.TestCase):
    def setUp(self):
        self.folder = scratch_folder(self.addCleanup)

    def test_steps_change_nothing(self):
        trial = Trial(self.folder / "steps", WITH_STEPS, "--timezone", "UTC")
        self.assertEqual(
            trial.columns("gpus", "nodes", "duration"),
            {
                "1": ("2", "", "2"),
                "2": ("1", "", "0"),
                "3": ("8", "2", "1"),
                "4_0": ("1", "", "0"),
                "4_1": ("1", "", "0"),
                "5": ("8", "", "0"),
            },
        )
        with_requeue = Trial(self.folder / "requeue", WITH_REQUEUE, "--timezone", "UTC")
        self.assertEqual(with_requeue.jobs.pop("5#2")["after"], "5")
        self.assertEqual(with_requeue.jobs.pop("5")["duration"], "2")
        del trial.jobs["5"]
        self.assertEqual(with_requeue.jobs, trial.jobs)

    def test_the_printed_command_runs_in_a_shell(self):
        command = [PROGRAM, "import", "slurm", "-", "--out", "it's a trial"]
        text = run(*command, input=WITH_STEPS.read_text(), cwd=self.folder)
        environment = dict(os.environ, PATH=os.path.dirname(PROGRAM))
        table = run("/bin/sh", "-c", text.splitlines()[-1], cwd=self.folder, env=environment)
        self.assertRegex(table, "what happened +what allot would have done")

    def test_it_replaces_no_file_unasked(self):
        (self.folder / "policy.yaml").write_text("mine")
        command = [PROGRAM, "import", "slurm", WITH_STEPS, "--out", self.folder]
        refused = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(refused.returncode, 2)
        self.assertIn("policy.yaml exists", refused.stderr)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["mine"])
        run(*command, "--force")
        self.assertIn("teams:", (self.folder / "policy.yaml").read_text())

    def test_without_slurm_it_says_how_to_make_a_file(self):
        command = [PROGRAM, "import", "slurm"]
        refused = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, env={"PATH": "/nowhere"})
        self.assertEqual(refused.returncode, 2)
        self.assertIn("sacct -aDXP", refused.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    main()
