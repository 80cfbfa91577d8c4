"""What current releases print, and what the hook does on a site that has plugins of its own."""

import unittest

from lab import HOOK, USER, eventually, require_lab
from site_lab import BORROWS, UNTIL_FINISH, SiteTest


class Arrays(SiteTest):
    def test_a_task_that_requeues_itself_runs_again(self):
        array = self.sbatch("-Aa", "--gpus=8", "--array=1-6", script="""
            if [ "$SLURM_ARRAY_TASK_ID${SLURM_RESTART_COUNT:-0}" = 10 ]; then
              scontrol requeue $SLURM_JOB_ID; exec sleep 60
            fi; echo $SLURM_ARRAY_TASK_ID >>done""")
        eventually(lambda: sorted(self.text("done").split()) == list("123456"))
        self.assertEqual(self.shown(f"slurm:{array}_1", "finished")["exit_code"], 0)

    def test_a_reclaimed_task_resumes(self):
        array = self.sbatch("-Aa", "--gpus=8", "--array=1-10", BORROWS, script=UNTIL_FINISH)
        self.await_state(f"{array}_2", "RUNNING")
        self.await_state(self.sbatch("-Ab", "--gpus=8", script="true"), "COMPLETED")
        eventually(lambda: self.field(f"{array}_2", "State") == "RUNNING" == self.field(f"{array}_1", "State"))
        self.finish()
        outcomes = [[run["outcome"] for run in self.shown(f"slurm:{array}_{task}", "finished")["runs"]]
                    for task in range(1, 11)]
        self.assertEqual(sorted(outcomes), [["finished"]] * 9 + [["reclaimed", "finished"]])

    def test_a_held_task_waits_and_stops_nobody(self):
        others = self.fill_for_b()
        array = self.sbatch("-Aa", "--gpus=8", "--array=1-3", "--begin=now+1hour")
        self.run_("scontrol", "hold", f"{array}_1", user=USER)
        self.run_("scontrol", "update", f"JobId={array}_1", "StartTime=now")
        self.await_reason(f"slurm:{array}_1", f"scontrol release {array}_1")
        self.assert_untouched(others)
        self.run_("scontrol", "release", f"{array}_1", user=USER)
        self.await_state(f"{array}_1", "RUNNING")

    def test_a_new_limit_of_an_array_is_followed(self):
        array = self.sbatch("-Aa", "--gpus=1", "--array=1-4%1")
        self.await_reason(f"slurm:{array}_3", "another task")
        self.run_("scontrol", "update", f"JobId={array}", "ArrayTaskThrottle=3", user=USER)
        self.await_state(f"{array}_3", "RUNNING")
        self.await_reason(f"slurm:{array}_4", "another task")

    def test_each_way_to_fail_has_its_exit_code(self):
        scripts = {"exit 1": 1, "exit 129": 129, "exit 255": 255, "kill -KILL $$": 137}
        jobs = {self.sbatch("-Aa", "--gpus=1", script=script): code for script, code in scripts.items()}
        jobs[self.sbatch("-Aa", "--gpus=1", "--chdir=/", "--output=/proc/none")] = 1
        self.assertEqual({job: self.shown(f"slurm:{job}", "failed")["exit_code"] for job in jobs}, jobs)


class Hook(SiteTest):
    settings = ("JobSubmitPlugins=require_timelimit,lua", "ScronParameters=enable")

    def site_hook(self, text):
        (self.lab / "site_job_submit.lua").write_text(text)
        self.addCleanup((self.lab / "site_job_submit.lua").unlink, missing_ok=True)

    def account_given(self):
        return self.field(self.sbatch("-Aa", "--time=5", "--hold"), "Account")

    def test_it_is_found_behind_another_plugin(self):
        self.running("-Aa", "--gpus=1", "--time=5")
        self.assertNotIn("not allot's", self.allot("doctor", check=False) + self.text("server.log"))

    def test_it_does_not_load_a_copy_of_itself(self):
        self.site_hook(HOOK.read_text())
        self.running("-Aa", "--gpus=1", "--time=5")

    def test_an_edit_of_the_sites_hook_takes_effect_unless_it_is_broken(self):
        hook = "function slurm_job_submit(job) job.account = '%s'; return slurm.SUCCESS end"
        self.site_hook("not Lua")
        self.assertIn("site_job_submit.lua", self.attempt("sbatch", "--time=5", "--wrap=true", user=USER).stderr)
        for text, account in (hook % "x", "x"), (hook % "y", "y"), ("not Lua", "y"), ("", "a"):
            self.site_hook(text)
            self.assertEqual(self.account_given(), account)

    def test_what_it_cannot_hold_is_refused_with_the_cause(self):
        (self.folder / "table").write_text("#SCRON --gpus=1 --time=5\n* * * * * true\n")
        self.assertIn("let the entry run sbatch", self.attempt("scrontab", "table").stdout)
        flags = ("-Aa", "--gpus=1", "--time=5", "true")
        self.assertIn("--immediate=30", self.attempt("srun", "--immediate", *flags, user=USER).stderr)
        self.run_("srun", "--immediate=30", *flags, user=USER)


if __name__ == "__main__":
    require_lab()
    unittest.main()
