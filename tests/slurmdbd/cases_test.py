"""Imports files that it once misread. They are not shipped with allot."""

import sys
import unittest

from harness import ROOT, SKIPPED, Trial, main, scratch_folder

CASES = ROOT.parent / "shared" / "cases" / "sacct"


class Cases(unittest.TestCase):
    def trial(self, name, *words):
        return Trial(scratch_folder(self.addCleanup), CASES / name, "--timezone", "UTC", *words)

    def test_every_job_is_read_whole(self):
        for name, teams, gpu_hours in [
            ("bar-in-constraints.psv", ["vision", "vision", "speech"], 17),
            ("bars-in-three-columns.psv", ["vision", "vision", "speech"], 12),
            ("fixed-width.txt", ["vision"], 4),
            ("two-character-delimiter.psv", ["vision"], 4),
            ("finished-job-without-end-column.psv", ["vision"], 4),
        ]:
            with self.subTest(name):
                trial = self.trial(name)
                self.assertEqual([job["team"] for job in trial.jobs.values()], teams)
                self.assertEqual(trial.summary["gpu_hours"], gpu_hours)
                self.assertEqual(trial.summary["skipped"] + trial.summary["adapted"], [])

    def test_one_row_of_sinfo_has_a_last_bar(self):
        summary = self.trial("fixed-width.txt", "--sinfo", CASES / "sinfo-one-row-with-a-last-bar.txt").summary
        self.assertEqual((summary["gpus"], summary["nodes"]), (16, 2))


if __name__ == "__main__":
    if not CASES.is_dir():
        print(f"Skipped: the cases are not at {CASES}.")
        sys.exit(SKIPPED)
    main()
