"""allot's commands as Slurm's users and administrators meet them: run, Slurm's ids, doctor and install."""

import os
import pty
import re
import select
import signal
import subprocess
import unittest

from lab import HOOK, PATIENCE, USER, LabTest, end, eventually, require_lab

SITE_HOOK = """
function slurm_job_submit(job) if job.name == "forbidden" then return slurm.ERROR end return slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
"""


class Run(LabTest):
    def run_job(self, *words, **more):
        return self.attempt(self.program, "run", *words, user=USER, **more)

    def the_job(self, state):
        return eventually(lambda: self.run_("squeue", "--noheader", "--name=mine", f"--states={state}", "--format=%i"))

    def test_its_flags_words_and_exit_code_get_through(self):
        inside_a_job = self.environment | {"SLURM_JOB_ID": "999", "SLURM_NTASKS": "7"}
        done = self.run_job("--team=a", "--gpus=2", "--cpus=3", "--tier=urgent", "--time-limit=90s", "--project=p1",
                            "--env=WORD=a b", "--", "sh", "-c",
                            'printf "%s|" $SLURM_JOB_ID $CUDA_VISIBLE_DEVICES "$WORD" "$@"; exit 7',
                            "sh", ":", "", "$x'", env=inside_a_job)
        job, *said = done.stdout.split("|")
        self.assertEqual((done.returncode, said), (7, ["0,1", "a b", ":", "", "$x'", ""]), done)
        shown = self.shown(job, "failed")
        self.assertEqual([shown[key] for key in ("team", "class", "tier", "gpus", "cpus", "project", "time_limit")],
                         ["a", "interactive", "urgent", 2, 3, "p1", 120])

    def test_it_runs_on_each_of_its_nodes_and_after_other_jobs(self):
        first = self.submit("--team=a", "--gpus=1", script="sleep 2; echo first >done")
        done = self.run_job("--team=a", "--gpus=8", "--nodes=2", f"--after={first}", "--", "sh", "-c",
                            "echo $SLURMD_NODENAME $(cat done)")
        self.assertCountEqual(done.stdout.splitlines(), ["n1 first", "n2 first"], done)
        failing = self.sbatch("-Aa", "--gpus=1", script="false")
        self.assertIn("did not finish", self.run_job("--team=a", "--gpus=1", f"--after={failing}", "--", "true").stderr)

    def test_what_could_not_run_is_refused_before_slurm_has_it(self):
        for flags, words in [(["--team=c"], "no team"), (["--team=b", "--tier=urgent"], "urgent"),
                             (["--team=a", "--retries=2"], "--retries"),
                             (["--team=a", "--gpu-memory=1GiB"], "--gpu-memory"),
                             (["--team=a", "--project=x tier=urgent"], "--project")]:
            done = self.run_job("--gpus=1", *flags, "--", "true")
            self.assertEqual(done.returncode, 2, done)
            self.assertIn(words, done.stderr)
        self.assertIn("--nodes", self.run_job("--team=a", "--gpus=8", "--", "true").stderr)
        self.assertEqual(self.run_("squeue", "--noheader"), "")

    def test_ctrl_c_ends_it_whether_it_waits_or_runs(self):
        def start():
            return self.in_background(self.program, "run", "--team=a", "--gpus=4", "--name=mine", "--", "sh", "-c",
                                      "echo begun; exec sleep 300", user=USER, log="run.log")
        blocker = self.sbatch("-Aa", "-N2", "--gres=gpu:4", "--comment=allot: min-runtime=1h")
        self.shown(blocker, "running")
        client = start()
        job = self.the_job("PENDING")
        self.assertIn(f"Job slurm:{job} is waiting", self.allot("why", job, user=USER))
        self.assertIn("Ctrl-C gives up", self.text("run.log"))
        client.send_signal(signal.SIGINT)
        self.assertNotEqual(client.wait(PATIENCE), 0)
        self.shown(job, "cancelled")

        self.allot("cancel", blocker)
        client = start()
        eventually(lambda: "begun" in self.text("run.log"))
        client.send_signal(signal.SIGINT)
        self.assertEqual(client.wait(PATIENCE), 130)
        eventually(lambda: not self.run_("squeue", "--noheader"))

    def test_a_shell_has_the_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        client = subprocess.Popen(["setsid", "--ctty", self.program, "run", "--team=a", "--gpus=1"], cwd=self.folder,
                                  env=self.environment | {"SHELL": "/bin/sh", "PS1": "ready>"},
                                  stdin=theirs, stdout=theirs, stderr=theirs)
        self.addCleanup(end, client)
        self.addCleanup(os.close, theirs)

        def expect(pattern):
            screen = b""
            while not re.search(pattern, screen):
                self.assertTrue(select.select([ours], [], [], PATIENCE)[0], screen)
                screen += os.read(ours, 4096)
        expect(b"ready>")
        os.write(ours, b"sh -c 'test -t 0 && echo gpu $CUDA_VISIBLE_DEVICES; exec sleep 300'\n")
        expect(b"gpu 0")
        os.write(ours, b"\x03")
        expect(b"ready>")
        os.write(ours, b"exit 5\n")
        self.assertEqual(client.wait(PATIENCE), 5)


class Ids(LabTest):
    def test_every_command_takes_the_number_that_sbatch_has_just_printed(self):
        own = self.submit("--team=a", "--gpus=1", "--hold", script="true")
        job = self.sbatch("-Aa", "--gpus=1", "--begin=now+1hour")
        self.assertEqual(self.ask("show", job)["outside"], job)
        for command in ["why", job], ["logs", job], ["hold", job], ["priority", job, "-1"], ["release", f"slurm:{job}"]:
            self.allot(*command, user=USER)
        self.assertIn("srun --jobid", self.attempt(self.program, "attach", job).stderr)
        follower = self.submit("--team=a", "--gpus=1", "--after", self.sbatch("-Aa", "--gpus=1", script="true"),
                               script="true")
        self.allot("wait", follower)
        self.assertEqual(self.allot("cancel", job, user=USER), f"Job slurm:{job} is cancelled.")
        self.await_state(job, "CANCELLED")
        self.assertEqual(self.ask("show", own)["state"], "waiting")

    def test_a_job_that_allot_does_not_govern_is_never_taken_for_one_that_it_does(self):
        plain = self.sbatch("--hold")
        own = self.submit("--team=a", "--gpus=1", "--hold", f"--array=1-{plain}", script="true")
        refusal = self.attempt(self.program, "cancel", plain, user=USER)
        self.assertEqual(refusal.returncode, 2)
        self.assertIn("only the jobs that it governs", refusal.stderr)
        self.assertEqual([job["state"] for job in self.ask("jobs")], ["waiting"] * int(plain))
        self.allot("cancel", own, user=USER)

    def test_an_arrays_id_stands_for_all_its_tasks(self):
        array = self.sbatch("-Aa", "--gpus=1", "--array=1-3", script="test $SLURM_ARRAY_TASK_ID != 2")
        self.assertNotEqual(self.attempt(self.program, "wait", array).returncode, 0)
        self.assertEqual([self.ask("show", f"{array}_{task}")["state"] for task in (1, 2, 3)],
                         ["finished", "failed", "finished"])
        array = self.sbatch("-Aa", "--gpus=4", "--array=1-3")
        self.assertEqual(len(self.ask("cancel", array)["changed"]), 3)
        eventually(lambda: not self.run_("squeue", "--noheader"))

    def test_resume_after_slurms_own_drain_only_resumes(self):
        self.run_("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=fan")
        eventually(lambda: self.node("n2")["state"] == "drained")
        self.assertEqual(self.allot("resume", "n2"), "Node n2 takes jobs.")
        eventually(lambda: self.node("n2")["state"] == "up")


class Install(LabTest):
    """A site with a plugin and a hook of its own, in a file that slurm.conf includes."""

    hook = None
    serves = False

    def restart_with(self, plugins, site_hook=None, more=""):
        def restart(settings):
            self.stop_controller()
            (self.lab / "slurm.conf").write_text(settings)
            self.start_controller()
        plain = (self.lab / "slurm.conf").read_text()
        for file in self.lab.glob("*job_submit.lua*"):
            file.unlink()
        if site_hook:
            (self.lab / "job_submit.lua").write_text(site_hook)
        (self.lab / "site.conf").write_text(f"JobSubmitPlugins={plugins}\n{more}")
        restart(f"{plain}Include {self.lab}/site.conf\n")
        self.addCleanup(restart, plain)

    def advice(self):
        findings = self.ask("doctor", "--backend=slurm")["findings"]
        return "\n".join(f"{one['text']}: {one['remedy']}" for one in findings if one["verdict"] != "ok")

    def refuses(self, *flags):
        return self.attempt("sbatch", *flags, "--wrap=true", user=USER).returncode != 0

    def test_the_guides_steps_keep_the_sites_plugins_and_peoples_holds(self):
        self.restart_with("require_timelimit")
        held = self.sbatch("-Aa", "--gpus=1", "--time=5", "--hold")
        self.assertIn("run 'allot slurm install'", self.advice())
        self.assertIn("Run 'scontrol reconfigure'", self.allot("slurm", "install"))
        self.run_("scontrol", "reconfigure")
        eventually(lambda: self.ask("slurm", "install") == {"changes": [], "running": True})
        self.assertEqual((self.lab / "site.conf").read_text(), "JobSubmitPlugins=require_timelimit,lua\n")
        self.assertTrue(self.refuses())
        self.await_state(self.sbatch("-Aa", "--gpus=1", "--time=5"), "RUNNING")  # No server is there to release it.

        self.serve()
        self.shown(self.sbatch("-Aa", "--gpus=1", "--time=5", script="true"), "finished")
        self.assertNotIn("job_submit.lua", self.advice())
        self.assertEqual(self.field(held, "State"), "PENDING")
        self.run_("scontrol", "release", held, user=USER)
        self.await_state(held, "RUNNING")

    def test_the_sites_hook_goes_on_working(self):
        self.restart_with("lua", SITE_HOOK)
        self.assertIn("it keeps yours", self.advice())
        eventually(lambda: self.attempt(self.program, "slurm", "install").returncode == 0)
        self.assertEqual((self.lab / "site_job_submit.lua").read_text(), SITE_HOOK)
        self.assertTrue(self.refuses("--job-name=forbidden"))
        self.assertFalse(self.refuses())

    def test_doctor_never_has_allots_own_hook_moved(self):
        self.restart_with("require_timelimit,lua", HOOK.read_text())
        self.assertNotRegex(self.advice(), "rename|not allot's|slurm install")

    def test_doctor_and_the_start_name_what_allot_cannot_honour(self):
        self.restart_with("logging", more="PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\n"
                          "RequeueExit=99\nCompleteWait=9\nPartitionName=both Nodes=ALL OverSubscribe=FORCE:2\n")
        self.serve()
        for words in ("PreemptMode is GANG,SUSPEND", "RequeueExit is 99", "CompleteWait is 9",
                      "partition both has OverSubscribe=FORCE:2", "partition gpu has PreemptMode=GANG,SUSPEND"):
            self.assertIn(words, self.advice())
            self.assertIn(words, self.text("server.log"))


if __name__ == "__main__":
    require_lab()
    unittest.main()
