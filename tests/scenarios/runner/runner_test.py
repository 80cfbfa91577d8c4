"""Shows that the runner can fail: on wrong expectations, on faulty scenarios, and on runs that break each rule."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

RUNNER = Path(__file__).with_name("run.py")
CLUSTER = {"nodes": [{"name": "n", "count": 2, "gpus": 8}], "policy": {"teams": {"a": {}, "b": {}}}}
A = {"id": "a", "team": "a", "gpus": 8, "duration": 7200}
B = {"id": "b", "team": "b", "gpus": 8, "duration": 100}
RIGHT = {"start": {"a": 0}, "wait": {"a": 0}, "stop": {"a": "2h"}, "end": {"a": ["1h", "3h"]}, "placed": {"a": "n-*"},
         "outcomes": {"a": ["finished"]}, "stops": 0, "mean_gpus": {"a": 4}, "between": [0, "4h"]}
# It accepts any policy, and gives the runs that lie beside it.
STAND_IN = """#!/bin/sh
while [ $# -gt 0 ]; do
  [ "$1" != --runs ] || cp "$0.csv" "$2"
  shift
done
"""


class RunnerTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = dict(os.environ)

    def run_text(self, text, *flags):
        (self.folder / "file.yaml").write_text(text)
        return subprocess.run([sys.executable, "-B", RUNNER, self.folder / "file.yaml", *flags], env=self.environment,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def judge(self, *flags, **scenario):
        return self.run_text(yaml.safe_dump({"one": CLUSTER | {"jobs": [A]} | scenario}), *flags)

    def assert_fails(self, done, *lines):
        self.assertEqual(done.returncode, 1, done.stdout)
        for line in lines:
            self.assertIn(line, done.stdout)


class Expectations(RunnerTest):
    def test_right_ones_pass(self):
        done = self.judge("--keep", self.folder, expect=RIGHT)
        self.assertEqual((done.returncode, done.stdout), (0, "ok   one\n1 passed, 0 failed\n"))
        self.assertIn("finished", (self.folder / "file" / "one" / "runs.csv").read_text())

    def test_wrong_times_fail(self):
        wrong = {"start": {"a": 1}, "wait": {"a": [1, 2]}, "stop": {"a": "1h"}, "end": {"a": [0, "1h"]}}
        self.assert_fails(self.judge(expect=RIGHT | wrong), "FAIL one", "start of a is 0, not 1", "wait of a is 0",
                          "stop of a is 7200", "end of a is 7200")

    def test_other_wrong_ones_fail(self):
        wrong = {"outcomes": {"a": []}, "placed": {"a": "m-*"}, "stops": 1, "mean_gpus": {"a": 8}}
        self.assert_fails(self.judge(expect=RIGHT | wrong), "a had runs ['finished'], not []", "a ran last on {'n-",
                          "0 runs were stopped, not 1", "a had 4.00 GPUs on average, not 8")

    def test_spans_count_domains(self):
        racks = [{"name": "m", "gpus": 8, "rack": "r1", "domains": {"block": "b"}},
                 {"name": "n", "gpus": 8, "rack": "r2", "domains": {"block": "b"}}]
        wide = {"levels": ["block", "rack"], "nodes": racks, "jobs": [A | {"gpus": 16}]}
        self.assertEqual(self.judge(**wide, expect={"spans": {"a": {"block": 1, "rack": 2}}}).returncode, 0)
        self.assert_fails(self.judge(**wide, expect={"spans": {"a": {"rack": 1}}}), "on 2 of the level rack, not 1")

    def test_a_job_that_never_starts_meets_no_time(self):
        self.assert_fails(self.judge(jobs=[A | {"gpus": 99}], expect={"start": {"a": 0}}), "start of a is never")

    def test_a_refusal_must_come_and_name_its_words(self):
        self.assert_fails(self.judge(check_refuses=["16"]), "check should exit 2")
        too_much = {"teams": {"a": {"guarantee": 17}}}
        self.assertEqual(self.judge(policy=too_much, check_refuses=["17", "16"]).returncode, 0)
        self.assert_fails(self.judge(policy=too_much, check_refuses=["17", "unsaid"]), "check should exit 2")
        self.assert_fails(self.judge(policy=too_much, expect=RIGHT), "check refused the policy")

    def test_a_scenario_that_would_compare_nothing_fails(self):
        self.assert_fails(self.judge(expect={"starts": {"a": 0}}), "'starts' is not one of start, ")
        self.assert_fails(self.judge(expect=RIGHT, untill="1h"), "'untill' is not one of")
        self.assert_fails(self.judge(expect={}), "either expect or check_refuses")
        self.assert_fails(self.judge(expect={"start": {"z*": 0}}), "'z*', which matches no job")
        self.assert_fails(self.judge(expect=RIGHT | {"mean_gpus": {"z": 0}}), "'z', which is no team")
        self.assert_fails(self.judge("--only", "other", expect=RIGHT), "0 passed")
        self.assert_fails(self.run_text("one: {}\none: {}\n"), "two scenarios named one")


class Rules(RunnerTest):
    """Runs are job,start,stop,end,nodes,charged,outcome,for. Each list breaks one rule, and nothing else."""

    PREEMPTED = ["a,0,3600,3600,n-1:8,3600,preempted,b", "b,3600,,3700,n-1:8,100,finished,"]

    def faults(self, runs, **scenario):
        program = self.folder / "allot"
        program.write_text(STAND_IN)
        program.chmod(0o755)
        program.with_suffix(".csv").write_text("\n".join(["job,start,stop,end,nodes,charged,outcome,for", *runs]))
        self.environment["ALLOT_PROGRAM"] = str(program)
        done = self.judge(**{"jobs": [A, B], "expect": {"stops": [0, 9]}} | scenario)
        faults = [line.strip() for line in done.stdout.splitlines()[1:-1]]
        self.assertEqual(done.returncode, 1 if faults else 0, done.stdout)
        return faults

    def test_a_fair_preemption_breaks_none(self):
        self.assertEqual(self.faults(self.PREEMPTED), [])

    def test_whole_jobs(self):
        self.assertEqual(self.faults(["b,0,,100,n-1:4 n-2:4,100,finished,"]),
                         ["whole jobs: b asked for 8 GPUs and got {'n-1': 4, 'n-2': 4}"])

    def test_data_boundaries(self):
        self.assertEqual(self.faults(["b,0,,100,n-1:8,100,finished,"], jobs=[B | {"data": "clinical"}]),
                         ["data boundaries: b crossed a data boundary"])

    def test_accounting(self):
        self.assertEqual(self.faults(["b,0,,50,n-1:8,40,finished,"]),
                         ["accounting: b did 50 s of work, of 100 s",
                          "accounting: b was charged 40 s of a run of 50 s"])

    def test_capacity(self):
        self.assertEqual(self.faults(["a,0,,7200,n-1:8,7200,finished,", "b,5,,105,n-1:8,100,finished,"]),
                         ["capacity: n-1 has 16 GPUs in use at 5"])

    def test_fractions(self):
        def faults(first, second, gpus=2):
            runs = [f"a,0,,7200,{first},7200,finished,", f"b,5,,105,{second},100,finished,"]
            jobs = [job | {"gpus": float(place.split(":")[1])} for job, place in ((A, first), (B, second))]
            return self.faults(runs, jobs=jobs, nodes=[{"name": "n", "gpus": gpus}])

        self.assertEqual(faults("n/0:0.7", "n/0:0.3", gpus=1), [])
        self.assertEqual(faults("n/0:0.7", "n/0:0.4"), ["fractions: n/0 has 11/10 of a GPU in use at 5"])
        self.assertEqual(faults("n/0:0.5", "n/1:0.5", gpus=1), ["capacity: n has 2 GPUs in use at 5"])
        self.assertEqual(faults("n/0:0.5", "n:0.5"), ["fractions: b asked for 1/2 GPUs and got the shared GPU ''"])

    def test_limits(self):
        self.assertEqual(self.faults(self.PREEMPTED, policy={"teams": {"a": {"limit": 4}, "b": {}}}),
                         ["limits: a has 8 GPUs at 0"])

    def test_time_slicing(self):
        self.assertEqual(self.faults(self.PREEMPTED, jobs=[A | {"min_runtime": "2h"}, B]),
                         ["time-slicing: a was stopped after 3600 s, before its minimum"])

    def test_no_useless_preemption(self):
        self.assertEqual(self.faults(self.PREEMPTED[:1]),
                         ["no useless preemption: a gave way to 'b', which did not start"])

    def test_guarantees(self):
        self.assertEqual(self.faults(self.PREEMPTED, policy={"teams": {"a": {"guarantee": 8}, "b": {}}}),
                         ["guarantees: a lost guaranteed GPUs at 3600"])

    def test_no_lost_work(self):
        self.assertEqual(self.faults(self.PREEMPTED, jobs=[A | {"checkpoints": False}, B]),
                         ["no lost work: a lost 3600 s of work at 3600"])


if __name__ == "__main__":
    unittest.main(verbosity=2)
