"""No stop destroys work, with real scripts on a real Slurm."""

import time
import unittest

from lab import USER, LabTest, end, eventually, require_lab

MAX_LOSS = 8
POLICY = f"""
contract: {{min_runtime: 2s, max_min_runtime: 4s, reclaim_after: 2s, grace: 5s, max_loss: {MAX_LOSS}s}}
teams:
  a: {{guarantee: 4}}
  b: {{guarantee: 4}}
"""

PLAIN = "echo start >>starts; until [ -e finish ]; do sleep 0.2; done"
REPORT = 'eval "$ALLOT_REPORT_SAVE"'


def saver(report):
    """It works without a save until the file "go" appears, and then saves every few seconds."""
    return f"""
        echo "start $(cat checkpoint 2>/dev/null)" >>starts
        until [ -e go ]; do sleep 0.2; done
        until [ -e finish ]; do echo saved >checkpoint; {report}; sleep 4; done"""


class UnsavedWork(LabTest):
    policy = POLICY

    def await_protection(self, job):
        start = self.shown(job, "running")["runs"][0]["start"]
        eventually(lambda: self.text("starts") and time.time() > start + MAX_LOSS + 1)

    def await_reason(self, job, reason):
        eventually(lambda: self.shown(job)["reason"] == reason)

    def last_save(self, job):
        return self.shown(job)["runs"][-1]["last_save"]

    def test_a_plain_script_outlives_a_guarantee_a_priority_a_drain_and_a_restart(self):
        plain = self.sbatch("-Aa", "--nodes=2", "--gpus-per-node=4", script=PLAIN)
        self.await_protection(f"slurm:{plain}")
        self.await_comment(plain, "so it is protected")

        owner = self.sbatch("-Ab", "--gres=gpu:4", script="true")
        urgent = self.sbatch("-Aa", "--gres=gpu:4", "--comment=allot: priority=5", script="true")
        self.await_reason(f"slurm:{owner}", "unsaved-work")
        self.shown(f"slurm:{urgent}", "waiting")
        self.assertIn("protected: it goes on", self.allot("drain", "n1"))
        end(self.server)
        self.serve()
        time.sleep(8)  # Beyond every minimum runtime, which is when the stops would come.
        self.await_poll()

        (self.folder / "finish").touch()
        for job in plain, owner, urgent:
            self.shown(f"slurm:{job}", "finished")
        self.assertEqual((self.text("starts"), self.outcomes(f"slurm:{plain}")), ("start\n", ["finished"]))

    def is_stopped_just_after_a_save_and_resumes(self, job):
        self.await_protection(job)
        number = self.shown(job)["id"]
        owner = self.sbatch("-Ab", "--gres=gpu:4", script="cp checkpoint seen")
        self.await_reason(f"slurm:{owner}", "unsaved-work")
        (self.folder / "go").touch()
        eventually(lambda: self.text("starts") == "start \nstart saved\n")
        self.assertEqual(self.text("seen"), "saved\n")
        shown = self.shown(job)
        first = shown["runs"][0]
        self.assertEqual((shown["id"], first["outcome"]), (number, "preempted"))
        self.assertGreater(first["stop"] - first["start"], MAX_LOSS)
        self.assertLessEqual(first["lost"], MAX_LOSS)

    def test_a_script_reports_its_saves_in_one_line(self):
        terms = "mine allot: checkpoint-every=4s"
        job = self.sbatch("-Aa", "--nodes=2", "--gpus-per-node=4", "--export=NONE", f"--comment={terms}",
                          script=f"export SLURM_CONF={self.lab}/slurm.conf" + saver(REPORT))
        self.is_stopped_just_after_a_save_and_resumes(f"slurm:{job}")
        self.await_comment(job, f"{terms} [allot says: it has started again, as run 2; run 1 was preempted")

    def test_a_submitted_job_touches_a_file(self):
        job = self.submit("--team=a", "--gpus=8", "--output=out",
                          script='[ $NODE_RANK = 0 ] || exec sleep 300; echo run' + saver('touch "$ALLOT_SAVED"'))
        self.is_stopped_just_after_a_save_and_resumes(job)
        self.assertIn("run 2 resumes", self.allot("logs", job))
        self.assertEqual(self.text("out").split().count("run"), 2)

    def test_a_submitted_job_writes_to_its_checkpoint_folder(self):
        job = self.submit("--team=a", "--gpus=8", "--checkpoint-dir=saves",
                          script="[ $NODE_RANK = 0 ] || exec sleep 300; mkdir -p saves"
                                 + saver("head -c 99 /dev/zero >saves/step-$(date +%s).pt"))
        self.is_stopped_just_after_a_save_and_resumes(job)

    def test_a_checkpoint_folder_is_read_with_its_users_rights(self):
        (self.folder / "roots").mkdir(mode=0o700)
        job = self.submit("--team=a", "--gpus=1", "--checkpoint-dir=roots", script=PLAIN)
        eventually(lambda: "cannot be read" in self.allot("logs", job))

    def test_a_save_counts_for_one_task_and_only_its_owner_can_report_it(self):
        array = self.sbatch("-Aa", "--gres=gpu:1", "--array=1-2", script=f"""
            until [ -e go ]; do sleep 0.2; done
            [ $SLURM_ARRAY_TASK_ID = 1 ] || {REPORT}
            {PLAIN}""")
        for task in 1, 2:
            self.await_state(f"{array}_{task}", "RUNNING")
        report = "scontrol", "update", f"JobId={array}_1", "Comment=allot_saved=0"
        self.assertNotEqual(self.attempt(*report, user="daemon").returncode, 0)
        (self.folder / "go").touch()
        eventually(lambda: self.last_save(f"slurm:{array}_2"))
        self.assertIsNone(self.last_save(f"slurm:{array}_1"))

        waiting = self.sbatch("-Aa", "--gres=gpu:1", "--begin=now+1hour")
        late = self.attempt("scontrol", "update", f"JobId={waiting}", "Comment=allot_saved=0", user=USER)
        self.assertNotEqual(late.returncode, 0)

    def test_a_save_outlasts_a_comment_written_before_allot_has_seen_it(self):
        job = self.sbatch("-Aa", "--gres=gpu:1", script=f"until [ -e go ]; do sleep 0.2; done; {REPORT}; {PLAIN}")
        self.await_comment(job, "so it is protected")
        end(self.server)
        (self.folder / "go").touch()
        self.await_comment(job, "[allot saved")
        self.run_("scontrol", "update", f"JobId={job}", "Comment=[allot says: something else]")
        self.serve()
        eventually(lambda: self.last_save(f"slurm:{job}"))

    def test_a_job_that_may_not_be_requeued_is_protected_whatever_it_declares(self):
        job = self.sbatch("-Aa", "--nodes=2", "--gpus-per-node=4", "--no-requeue", "--comment=allot: checkpoints",
                          script=PLAIN)
        self.await_protection(f"slurm:{job}")
        self.await_reason("slurm:" + self.sbatch("-Ab", "--gres=gpu:4"), "unsaved-work")
        self.await_comment(job, "a stop would end it")

    def test_a_run_goes_on_when_its_time_limit_is_extended(self):
        job = self.sbatch("-Aa", "--gres=gpu:1", "--time=5", script=PLAIN)
        self.await_protection(f"slurm:{job}")
        self.run_("scontrol", "update", f"JobId={job}", "TimeLimit=60")
        eventually(lambda: self.shown(f"slurm:{job}")["time_limit"] == 3600)
        self.assertEqual(self.outcomes(f"slurm:{job}"), ["running"])

    def test_slurm_may_shorten_only_a_run_that_loses_nothing(self):
        script = "echo $SLURM_JOB_ID >>starts; exec sleep 300"
        self.submit("--team=a", "--gpus=1", script=script)
        eventually(lambda: self.text("starts"))
        self.submit("--team=a", "--gpus=1", "--checkpoints", script=script)
        eventually(lambda: len(self.text("starts").split()) == 2)
        shortened = ["TimeMin=N/A" not in self.run_("scontrol", "show", "job", job)
                     for job in self.text("starts").split()]
        self.assertEqual(shortened, [False, True])

    def test_a_job_that_has_saved_nothing_does_not_start_over_at_slurms_time_limit(self):
        job = self.submit("--team=a", "--gpus=1", script="echo $SLURM_JOB_ID >>starts; exec sleep 300")
        number = eventually(lambda: self.text("starts").strip())
        self.run_("scontrol", "update", f"JobId={number}", "EndTime=now+2")
        self.shown(job, "stopped")
        self.assertEqual(self.outcomes(job), ["time-limit"])


if __name__ == "__main__":
    require_lab()
    unittest.main(warnings="ignore")
