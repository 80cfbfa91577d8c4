"""Imports what other people's clusters printed. The files are not shipped with allot."""

import sys
import unittest

from harness import ROOT, SKIPPED, Trial, main, scratch_folder

SAMPLES = ROOT.parent / "shared" / "samples" / "sacct"


class Samples(unittest.TestCase):
    def setUp(self):
        self.folder = scratch_folder(self.addCleanup)

    def trial(self, sample, zone="UTC"):
        return Trial(self.folder / sample.name, sample, "--timezone", zone)

    def test_every_sample_imports_and_all_its_jobs_finish_in_the_replay(self):
        samples = [path for path in SAMPLES.iterdir() if not path.name.startswith("LICENSE")]
        self.assertGreaterEqual(len(samples), 2)
        for sample in samples:
            with self.subTest(sample.name):
                trial = self.trial(sample)
                self.assertGreater(len(trial.jobs), 0)
                self.assertEqual(trial.replays["real"]["finished"], len(trial.jobs))
                self.assertEqual(trial.replays["share"]["finished"], len(trial.jobs))

    def test_json_of_21_08(self):
        trial = self.trial(SAMPLES / "clockwork_sacct_1.json")
        self.assertEqual(
            trial.columns("user", "submit", "real_start", "duration", "pool"),
            {
                "1_7": ("nobody", "1680193504", "1680193504", "20615", "partition1"),
                "2_0": ("nobody2", "1680127992", "1680127992", "86307", "partition2"),
            },
        )
        alike = set(trial.columns("team", "gpus", "cpus", "memory", "time_limit").values())
        self.assertEqual(alike, {("def-cerise-rrg", "1", "4", "40GiB", "1d")})

    def test_a_listing_of_2019_without_gpus(self):
        trial = self.trial(SAMPLES / "slurm2sql_test-data1.csv", "Europe/Helsinki")
        self.assertEqual(
            trial.columns("team", "submit", "real_start", "duration", "gpus", "cpus", "time_limit"),
            {
                "43974388": ("cs", "1564601353", "1564601354", "12805", "0", "2", "5d"),
                "43977780": ("cs", "1564608926", "1564608927", "17", "0", "1", "1m"),
            },
        )
        self.assertEqual(trial.skipped("steps"), 3)
        self.assertIn("AccountingStorageTRES=gres/gpu", " ".join(trial.summary["notes"]))


if __name__ == "__main__":
    if not SAMPLES.is_dir():
        print(f"Skipped: the outside samples are not at {SAMPLES}.")
        sys.exit(SKIPPED)
    main()
