"""The cluster of most cases: two nodes of eight GPUs, of which teams a and b are guaranteed eight each."""

from lab import LabTest

POLICY = """
version: 1
contract: {min_runtime: 2s, max_min_runtime: 1h, reclaim_after: 2s, grace: 20s}
teams:
  a: {guarantee: 8}
  b: {guarantee: 8}
"""
BORROWS = "--comment=allot: min-runtime=1h checkpoints"
UNTIL_FINISH = "until [ -e finish ]; do sleep 0.2; done"


class SiteTest(LabTest):
    gpus = 8
    policy = POLICY

    def running(self, *flags, **more):
        job = self.sbatch(*flags, **more)
        self.await_state(job, "RUNNING")
        return job

    def fill_for_b(self, *flags, **more):
        """Two jobs, of which the second borrows."""
        return [self.running("-Ab", "--gres=gpu:8", BORROWS, *flags, **more) for _ in range(2)]

    def assert_untouched(self, jobs):
        """Long enough for a reclaim to have begun."""
        for _ in range(3):
            self.await_poll()
        self.assertEqual([self.outcomes(f"slurm:{job}") for job in jobs], [["running"]] * len(jobs))

    def finish(self):
        (self.folder / "finish").touch()

    def reserve(self, name, *terms):
        self.run_("scontrol", "create", "reservation", f"ReservationName={name}", "Users=root", *terms)
        self.addCleanup(self.run_, "scontrol", "delete", f"ReservationName={name}", check=False)
        self.await_poll()  # A job of 'allot submit' does not make the server look first.
