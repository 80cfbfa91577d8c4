"""A stop comes in the way that Slurm's tools expect."""

import sys
import unittest

from lab import USER, end, eventually, require_lab
from site_lab import BORROWS, UNTIL_FINISH, SiteTest

SAVES = f"trap '' TERM; trap 'sleep 2; echo saved >>log; exit %d' USR1; echo start >>log; {UNTIL_FINISH}"

SWEEP = """
import os, time, submitit

class Training(submitit.helpers.Checkpointable):
    steps = 0

    def __call__(self, name):
        began_at = self.steps
        while not os.path.exists("finish"):
            self.steps += 1
            open(name, "w").close()
            time.sleep(0.1)
        return began_at

executor = submitit.AutoExecutor(folder="runs")
executor.update_parameters(timeout_min=60, gpus_per_node=4, slurm_account="a",
                           slurm_comment="allot: checkpoints min-runtime=1h")
jobs = executor.map_array(Training(), ["first", "second"])
print(*(job.job_id for job in jobs), flush=True)
print(*(job.result() > 0 for job in jobs), flush=True)
"""


class StopTest(SiteTest):
    def setUp(self):
        super().setUp()
        self.running("-Aa", "--gpus=8", "--comment=allot: preemptible=false")

    def borrower(self, *flags, script):
        (self.folder / "job.sh").write_text(f"#!/bin/sh\n{script}\n")
        job = self.run_("sbatch", "--parsable", "-Aa", "--gpus=8", BORROWS, *flags, "job.sh", user=USER)
        eventually(lambda: self.text("log"))
        return job

    def reclaim(self):
        self.await_state(self.sbatch("-Ab", "--gpus=8", script="true"), "COMPLETED")

    def assert_resumes(self, job):
        eventually(lambda: self.text("log") == "start\nsaved\nstart\n")
        self.finish()
        self.shown(f"slurm:{job}", "finished")
        self.assertEqual(self.outcomes(f"slurm:{job}"), ["reclaimed", "finished"])


class Signals(StopTest):
    settings = ("DependencyParameters=kill_invalid_depend",)

    def stop_with_dependents(self, status):
        job = self.borrower(script="#SBATCH --signal=B:USR1@120\n" + SAVES % status)
        dependents = [self.sbatch(*flags, script="test -e finish") for flags in (
            [f"--dependency=afterok:{job}"], [f"--dependency=afterany:{job}"], ["-Jjob.sh", "--dependency=singleton"],
            ["-Aa", "--gpus=1", f"--dependency=afterok:{job}"])]
        self.await_poll()
        self.reclaim()
        eventually(lambda: self.field(dependents[0], "Dependency") == f"afterok:{job}(unfulfilled)")
        self.assert_resumes(job)
        for dependent in dependents:
            self.await_state(dependent, "COMPLETED")

    def test_a_job_that_exits_0_on_its_signal_resumes_and_its_dependents_wait(self):
        self.stop_with_dependents(0)

    def test_so_they_do_if_it_fails(self):
        self.stop_with_dependents(1)

    def test_a_signal_on_sbatchs_command_line_is_sent(self):
        job = self.borrower("--signal=B:USR1@120", script=SAVES % 0)
        self.reclaim()
        self.assert_resumes(job)

    def test_a_job_that_goes_on_is_requeued_after_its_time(self):
        job = self.borrower(script=f"#SBATCH --signal=B:USR1@4\ntrap 'echo saved >>log' USR1; echo start >>log; "
                                   f"{UNTIL_FINISH}")
        self.reclaim()
        self.assert_resumes(job)
        first = self.shown(f"slurm:{job}")["runs"][0]
        self.assertGreaterEqual(first["end"] - first["stop"], 4)

    def kill_server_while_stopping(self, job):
        """Returns a dependent of the job."""
        dependent = self.sbatch(f"--dependency=afterok:{job}", script="test -e finish")
        self.await_poll()
        self.sbatch("-Ab", "--gpus=8", script="true")
        eventually(lambda: "after:" in self.field(dependent, "Dependency"))
        self.await_poll()
        end(self.server)
        return dependent

    def test_a_server_that_was_killed_meanwhile_still_requeues_it(self):
        job = self.borrower(BORROWS + " signal=B:USR1", script=SAVES % 0)
        dependent = self.kill_server_while_stopping(job)
        eventually(lambda: "saved" in self.text("log"))
        self.serve()
        self.assert_resumes(job)
        self.await_state(dependent, "COMPLETED")

    def test_so_does_leaving(self):
        job = self.borrower(script="#SBATCH --signal=B:USR1@120\n" + SAVES % 0)
        dependent = self.kill_server_while_stopping(job)
        self.allot("slurm", "leave")
        eventually(lambda: self.text("log") == "start\nsaved\nstart\n")
        self.finish()
        self.await_state(dependent, "COMPLETED")

    def test_a_job_that_may_not_be_requeued_is_protected(self):
        end(self.server)
        (self.folder / "policy.yaml").write_text(self.policy.replace("grace: 20s", "grace: 20s, max_loss: 1s"))
        self.serve()
        job = self.borrower("--no-requeue", script="#SBATCH --signal=B:USR1\n" + SAVES % 0)
        self.await_poll()
        self.await_reason("slurm:" + self.sbatch("-Ab", "--gpus=8"), "unsaved")
        self.assert_untouched([job])


class WithAccounts(StopTest):
    accounting = True

    def test_a_job_that_exits_on_its_signal_is_recorded_as_requeued(self):
        job = self.borrower("--signal=B:USR1@120", script=SAVES % 0)
        eventually(lambda: "RUNNING" in self.run_("sacct", "-nX", f"--jobs={job}"))
        self.reclaim()
        self.assert_resumes(job)
        eventually(lambda: self.run_("sacct", "-nXDP", "-oState", f"--jobs={job}").split() == ["REQUEUED", "COMPLETED"])

    def test_submitit_checkpoints_and_resumes_in_an_array(self):
        (self.folder / "sweep.py").write_text(SWEEP)
        self.in_background(sys.executable, "sweep.py", user=USER, log="sweep.log")
        eventually(lambda: all((self.folder / name).exists() for name in ("first", "second")))
        self.reclaim()
        self.finish()
        eventually(lambda: len(self.text("sweep.log").splitlines()) > 1)
        tasks, had_progress = self.text("sweep.log").splitlines()
        self.assertEqual(had_progress, "True True")
        for task in tasks.split():
            self.shown(f"slurm:{task}", "finished")
            self.assertEqual(self.outcomes(f"slurm:{task}"), ["reclaimed", "finished"])


if __name__ == "__main__":
    require_lab()
    unittest.main()
