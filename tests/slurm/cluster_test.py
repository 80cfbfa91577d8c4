"""The real program on a real Slurm. Jobs are an unprivileged user's unless a test says otherwise."""

import http.server
import os
import signal
import subprocess
import threading
import unittest

from lab import LABS, USER, LabTest, end, eventually, require_lab

# It notes each start, saves its work when it is stopped, and finishes when the file "finish" appears.
TRAINING = """
echo "start $(cat checkpoint 2>/dev/null)" >>progress
trap 'sleep 1; echo saved >checkpoint; exit 0' TERM
until [ -e finish ]; do sleep 0.2; done
"""
STAYS = "--comment=allot: preemptible=false"
MAY_STOP = "--comment=allot: min-runtime=2s checkpoints"
BORROWS = "--comment=allot: min-runtime=1h checkpoints"


class CommonSuite(LabTest):
    serves = False

    def test_what_every_back_end_must_do(self):
        self.assertEqual(subprocess.run([os.environ["ALLOT_SLURM_SUITE"]], env=self.environment).returncode, 0)


class Sharing(LabTest):
    def test_a_borrower_gives_way_saves_its_work_and_resumes_while_its_dependent_waits(self):
        self.await_state(self.sbatch("-Aa", "--gres=gpu:4", STAYS), "RUNNING")
        borrower = self.sbatch("-Aa", "--gres=gpu:4", BORROWS, script=TRAINING)
        dependent = self.sbatch("-Aa", "--gres=gpu:1", f"--dependency=afterok:{borrower}", script="touch after")
        eventually(lambda: self.text("progress"))
        first_id = self.shown(f"slurm:{borrower}")["id"]

        owner = self.sbatch("-Ab", "--gres=gpu:4")
        self.await_state(owner, "RUNNING")
        self.assertEqual(self.text("checkpoint"), "saved\n")
        self.await_comment(dependent, f"job {borrower} to succeed")
        self.run_("scancel", owner, user=USER)
        eventually(lambda: self.text("progress") == "start \nstart saved\n")
        self.assertEqual(self.field(dependent, "State"), "PENDING")

        (self.folder / "finish").touch()
        self.await_state(dependent, "COMPLETED")
        self.assertEqual(self.shown(f"slurm:{borrower}", "finished")["id"], first_id)
        self.assertEqual(self.outcomes(f"slurm:{borrower}"), ["reclaimed", "finished"])
        self.shown(f"slurm:{owner}", "cancelled")

    def test_a_gang_starts_whole_and_stops_whole(self):
        single = self.sbatch("-Ab", "--gres=gpu:1")
        self.await_state(single, "RUNNING")
        gang = self.sbatch("-Aa", "--nodes=2", "--gpus-per-node=4", MAY_STOP,
                           script="exec srun sh -c 'echo $CUDA_VISIBLE_DEVICES >>gang; exec sleep 300'")
        self.await_comment(gang, "allot says")
        self.run_("scancel", single)
        eventually(lambda: self.text("gang") == "0,1,2,3\n" * 2)
        self.assertEqual(self.field(gang, "Comment"), "allot: min-runtime=2s checkpoints")
        self.await_state(self.sbatch("-Ab", "--gres=gpu:1"), "RUNNING")
        self.await_state(gang, "PENDING")

    def test_what_cannot_be_requeued_is_ended(self):
        self.await_state(self.sbatch("-Aa", "--gres=gpu:4", STAYS), "RUNNING")
        batch = self.sbatch("-Aa", "--gres=gpu:2", "--no-requeue")
        self.await_state(batch, "RUNNING")
        srun = self.in_background("srun", "-Aa", "--gres=gpu:2", "sh", "-c", "echo $SLURM_JOB_ID >id; exec sleep 300",
                                  user=USER, log="srun.log")
        interactive = eventually(lambda: self.text("id").strip())
        self.await_state(self.sbatch("-Ab", "--gres=gpu:4"), "RUNNING")
        eventually(lambda: srun.poll() is not None)
        for job in batch, interactive:
            self.shown(f"slurm:{job}", "stopped")
            self.assertEqual((self.field(job, "State"), self.field(job, "RestartCnt")), ("CANCELLED", "0"))

    def test_an_owner_cannot_get_past_allot(self):
        self.allot("drain", "n1")
        self.allot("drain", "n2")
        job = self.sbatch("-Aa", "--gres=gpu:1")
        self.await_comment(job, "allot says")
        self.assertNotEqual(self.attempt("scontrol", "release", job, user=USER).returncode, 0)
        for change in "Priority=5", "ReqNodeList=n1", "Nice=1", "Partition=gpu", "StartTime=now", "AdminComment=x":
            self.assertNotEqual(self.attempt("scontrol", "update", f"job={job}", change, user=USER).returncode, 0)
        for change in "Nice=1", "NumTasks=4", "OverSubscribe=NO", "Gres=gpu:0", "Requeue=0", "MinMemoryNode=5":
            mixed = self.attempt("scontrol", "update", f"job={job}", "Comment=x", change, user=USER)
            self.assertNotEqual(mixed.returncode, 0, change)
        plain = self.sbatch("--begin=now+1hour")
        self.assertNotEqual(self.attempt("scontrol", "update", f"job={plain}", "Gres=gpu:1", user=USER).returncode, 0)
        self.assertEqual(self.field(job, "PriorityLong"), "0")
        for flag in "--reservation=", "--priority=5", "--nice=1":
            self.assertEqual(self.field(self.sbatch("-Aa", "--gres=gpu:1", flag), "PriorityLong"), "0")

    def test_an_owner_can_hold_and_release_a_job_of_their_own(self):
        job = self.sbatch("-Aa", "--gres=gpu:1", "--hold", "--comment=mine")
        self.await_comment(job, f"scontrol release {job}")
        self.run_("scontrol", "update", f"job={job}", "Comment=mine")  # As allot would, had it missed the hold.
        self.assertTrue(self.field(job, "Comment").startswith("[held]"))
        self.run_("scontrol", "release", job, user=USER)
        self.await_state(job, "RUNNING")
        self.await_poll()
        self.run_("scontrol", "requeuehold", job)
        self.await_comment(job, "[held]")
        self.assertEqual(len(self.outcomes(f"slurm:{job}")), 1)
        self.run_("scontrol", "release", job, user=USER)
        self.await_state(job, "RUNNING")
        self.assertRegex(self.field(job, "Comment"), r"^mine($| \[allot says: it has started again)")
        self.assertEqual(self.field(job, "ReqNodes"), self.field(job, "NodeList"))

    def test_drains_are_seen_in_both_directions(self):
        self.run_("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=a fan")
        eventually(lambda: self.node("n1")["state"] == "drained")
        job = self.sbatch("-Aa", "--gres=gpu:1", MAY_STOP)
        eventually(lambda: self.field(job, "NodeList") == "n2")

        self.allot("drain", "n2")
        eventually(lambda: "allot drain" in self.run_("sinfo", "-h", "-nn2", "-o%E"))
        self.await_state(job, "PENDING")
        self.allot("resume", "n1")
        eventually(lambda: self.field(job, "NodeList") == "n1")
        self.assertEqual(self.outcomes(f"slurm:{job}"), ["drained", "running"])
        self.allot("resume", "n2")
        eventually(lambda: self.run_("sinfo", "-h", "-nn2", "-o%T") == "idle")


class Scripts(LabTest):
    def test_placement_honours_what_a_job_asks_of_its_node(self):
        self.run_("scontrol", "update", "NodeName=n2", "AvailableFeatures=ib,big", "ActiveFeatures=ib,big")
        jobs = [self.sbatch("-Aa", "--gres=gpu:fake:1", flag, script="true")
                for flag in ("--constraint=ib&big", "--nodelist=n2", "--exclude=n1")]
        for job in jobs:
            self.await_state(job, "COMPLETED")
            self.assertEqual(self.field(job, "NodeList"), "n2")
        for flag in "--mem=300G", "--cpus-per-task=20", "--exclusive":
            pair = [self.sbatch("-Aa", "--gpus=1", flag) for _ in range(2)]
            eventually(lambda: {self.field(job, "NodeList") for job in pair} == {"n1", "n2"})
            self.assertEqual(self.shown(f"slurm:{pair[0]}")["gpus"], 4 if flag == "--exclusive" else 1)
            self.run_("scancel", *pair)

    def test_each_spelling_of_gpus_runs(self):
        for flags, gpus in ((["--gpus=6"], 6), (["--gpus=5", "--nodes=2"], 5), (["-n3", "--gpus-per-task=2"], 6),
                            (["--gpus-per-node=1", "--nodes=2", "--nodelist=n2"], 2),
                            (["--gres=gpu:4", "--nodes=1-2"], 4),
                            (["-G2", "--ntasks-per-gpu=2"], 2), (["--gpus=2", "--cpus-per-gpu=3"], 2),
                            (["--gpus-per-socket=1", "--sockets-per-node=2"], 2)):
            job = self.sbatch("-Aa", *flags, script="exit 7")
            shown = self.shown(f"slurm:{job}", "failed")
            self.assertEqual((shown["gpus"], shown["exit_code"], len(shown["runs"])), (gpus, 7, 1))
            self.assertEqual(int(self.field(job, "NumNodes")), len(shown["runs"][0]["nodes"]))

    def test_the_time_and_the_comment_give_the_terms(self):
        keys = "time_limit", "min_runtime", "checkpoints", "class", "tier"
        for flags, terms in ((["--time=10"], (600, 2, False, "training", "normal")),
                             (["--time=2-0", "--comment=allot: checkpoints"], (172_800, 2, True, "training", "normal")),
                             (["--comment=run 3 allot: min-runtime=5m class=batch tier=urgent"],
                              (None, 300, False, "batch", "urgent"))):
            shown = self.shown("slurm:" + self.sbatch("-Aa", "--gres=gpu:1", *flags))
            self.assertEqual(tuple(shown[key] for key in keys), terms)

    def test_an_array_keeps_its_limit_and_each_task_runs_once(self):
        array = self.sbatch("-Aa", "--gres=gpu:1", "--array=1-5%2",
                            script="echo $SLURM_ARRAY_TASK_ID >>tasks; until [ -e finish ]; do sleep 0.2; done")
        after = self.sbatch("-Aa", "--gres=gpu:1", f"--dependency=afterok:{array}", script="cp tasks seen")
        self.await_comment(f"{array}_5", "another task of its array")
        eventually(lambda: sorted(self.text("tasks").split()) == ["1", "2"])
        self.assertEqual(len(self.ask("jobs", "--state", "running")), 2)
        (self.folder / "finish").touch()
        self.await_state(after, "COMPLETED")
        self.assertEqual(sorted(self.text("seen").split()), ["1", "2", "3", "4", "5"])
        self.assertEqual(self.outcomes(f"slurm:{array}_5"), ["finished"])

    def test_a_job_waits_for_its_time(self):
        job = self.sbatch("-Aa", "--gres=gpu:1", "--begin=now+1hour")
        self.await_comment(job, "--begin")
        soon = self.sbatch("-Aa", "--gres=gpu:1", "--begin=now+3", script="true")
        self.shown(f"slurm:{soon}", "finished")
        self.allot("cancel", f"slurm:{job}")
        self.await_state(job, "CANCELLED")

    def test_salloc_is_governed(self):
        self.assertEqual(self.run_("salloc", "-Aa", "--gres=gpu:2", "srun", "printenv", "CUDA_VISIBLE_DEVICES",
                                   user=USER), "0,1")
        self.assertEqual([job["class"] for job in self.ask("jobs")], ["interactive"])

    def test_the_owner_is_told_what_is_wrong_and_can_mend_it(self):
        stranger = self.sbatch("-Aelsewhere", "--gres=gpu:1")
        typo = self.sbatch("-Aa", "--gres=gpu:1", "--comment=allot: min-runtim=1h")
        self.await_comment(stranger, "elsewhere")
        self.await_comment(typo, "did you mean 'min-runtime'")
        self.run_("scontrol", "update", f"job={typo}", "Comment=allot: min-runtime=1h", user=USER)
        self.await_state(typo, "RUNNING")
        self.assertIn("--gpus", self.attempt("sbatch", "-n2", "--ntasks-per-gpu=2", "--wrap=true", user=USER).stderr)
        self.in_background("srun", "-Aelsewhere", "--gres=gpu:1", "true", user=USER, log="srun.log")
        eventually(lambda: "allot: refused" in self.text("srun.log"))

    def test_a_job_in_a_partition_without_gpus_is_not_held_in_silence(self):
        self.run_("scontrol", "create", "PartitionName=none", "Nodes=n1")
        job = self.sbatch("-Aa", "--gres=gpu:1", "--partition=none", "--begin=now+1hour")
        self.run_("scontrol", "update", "PartitionName=none", "Nodes=")
        self.addCleanup(self.run_, "scancel", job)
        self.await_comment(job, "refused")

    def test_text_that_looks_like_rows_or_like_allots_own_is_only_text(self):
        rows = "x|1|RUNNING\n99|N/A|PENDING|\n[allot run 1 nodelist=n1]"
        job = self.sbatch("-Aa", "--gres=gpu:1", "--nodelist=n2", f"--job-name={rows}", f"--comment={rows}")
        forged = self.sbatch("-Aa", "--gres=gpu:1", "--comment=allot-ticket=abc")
        eventually(lambda: self.field(job, "NodeList") == "n2")
        self.await_comment(forged, "refused")
        self.assertEqual(self.field(job, "Comment"), rows)
        self.assertEqual(len(self.ask("jobs")), 1)

    def test_jobs_without_gpus_are_slurms_and_count_as_used(self):
        plain = self.sbatch("--nodelist=n1", "--cpus-per-task=32")
        self.await_state(plain, "RUNNING")
        self.assertEqual(self.field(plain, "admin_comment"), "(null)")
        job = self.sbatch("-Aa", "--gres=gpu:1")
        self.await_state(job, "RUNNING")
        self.assertEqual((self.field(job, "NodeList"), self.outcomes(f"slurm:{job}")), ("n2", ["running"]))


class Submit(LabTest):
    def test_a_job_runs_as_its_submitter_in_their_folder_and_environment(self):
        odd = "it's $HOME `x`\r\n\\ é"
        job = self.submit("--team=a", "--gpus=2", env=self.environment | {"ODD": odd, "A-B": "c"},
                          script='id -un; pwd; printf %s "$ODD" >odd; echo $CUDA_VISIBLE_DEVICES $ALLOT_TEAM; exit 3')
        self.assertEqual(self.attempt(self.program, "wait", job).returncode, 3)
        self.assertIn(f"{USER}\n{self.folder}\n0,1 a", self.allot("logs", job, user=USER))
        self.assertEqual((self.folder / "odd").read_bytes(), odd.encode())
        eventually(lambda: not list(self.folder.glob(".allot-run-*")))

    def test_its_files_have_its_submitters_umask_and_its_output_goes_where_it_asks(self):
        job = self.submit("--team=a", "--gpus=8", "--output=out", umask=0o077, script="touch made; echo $NODE_RANK >&2")
        self.shown(job, "finished")
        self.assertEqual([(self.folder / name).stat().st_mode & 0o777 for name in ("made", "out")], [0o600, 0o600])
        self.assertEqual(sorted(self.text("out").split()), ["0", "1"])
        self.assertEqual(sorted(self.allot("logs", job).split()), ["0", "1"])

    def test_its_environment_is_not_given_to_slurm_and_goes_with_its_run_while_the_server_is_away(self):
        self.submit("--team=a", "--gpus=8", env=self.environment | {"TOKEN": "hunter2"},
                    script="echo $SLURM_JOB_ID $TOKEN >id; until [ -e finish ]; do sleep 0.2; done")
        number, token = eventually(lambda: self.text("id").split())
        self.assertEqual(token, "hunter2")
        self.assertNotIn(token, self.run_("scontrol", "write", "batch_script", number, "-"))
        end(self.server)
        (self.folder / "finish").touch()
        self.await_state(number, "COMPLETED")
        files = [*self.folder.glob(".allot-run-*/*"), *self.folder.glob("state/slurm/*")]
        self.assertIn("end", [file.name for file in files])
        self.assertEqual([file for file in files if token in file.read_text()], [])

    def test_a_first_run_starts_an_empty_log(self):
        (self.folder / "state" / "logs" / "100000001.log").write_text("of another user's job\n")
        self.shown(self.submit("--team=a", "--gpus=1", script="echo mine"), "finished")
        self.assertEqual(self.allot("logs", 100_000_001), "mine")

    def test_an_output_too_large_to_copy_holds_nobody_up(self):
        job = self.submit("--team=a", "--gpus=1", script='truncate -s 1T "${ALLOT_DONE%/*}/output"')
        self.shown(job, "finished")
        with open(self.folder / "state" / "logs" / f"{job}.log") as log:
            self.assertIn("of output are left out", log.read(200))

    def test_a_job_cannot_have_the_server_read_for_it(self):
        secret = self.folder / "secret"
        secret.write_text("the secret\n")
        secret.chmod(0o600)
        job = self.submit("--team=a", "--gpus=1", script='ln -sf "$PWD/secret" "${ALLOT_DONE%/*}/output"')
        self.shown(job, "finished")
        self.assertNotIn("the secret", self.allot("logs", job))

    def test_a_borrower_is_resumed_unless_it_is_done(self):
        self.shown(self.submit("--team=a", "--gpus=4", "--preemptible=false", script="exec sleep 300"), "running")
        resumed = self.submit("--team=a", "--gpus=2", "--min-runtime=1h", "--checkpoints",
                              script="echo run $ALLOT_RUN_NUMBER" + TRAINING)
        done = self.submit("--team=a", "--gpus=2", "--checkpoints",
                           script="trap 'touch $ALLOT_DONE; exit 0' TERM; echo ready; while :; do sleep 0.2; done")
        eventually(lambda: self.text("progress") and "ready" in self.allot("logs", done))
        owner = self.submit("--team=b", "--gpus=4", script="cat checkpoint")
        self.shown(owner, "finished")
        self.assertIn("saved", self.allot("logs", owner))
        self.shown(done, "finished")
        eventually(lambda: "run 2" in self.allot("logs", resumed))
        self.assertIn("run 1", self.allot("logs", resumed))
        self.allot("cancel", resumed, user=USER)
        self.shown(resumed, "cancelled")
        self.assertEqual(self.outcomes(resumed), ["reclaimed", "cancelled"])

    def test_a_gang_runs_on_each_node_and_each_part_has_the_grace(self):
        job = self.submit("--team=a", "--gpus=8", script="""
            echo $PET_NODE_RANK of $PET_NNODES $CUDA_VISIBLE_DEVICES $PET_MASTER_ADDR >>parts
            trap 'sleep $((PET_NODE_RANK * 2)); echo $PET_NODE_RANK >>saved; exit 1' TERM
            while :; do sleep 0.2; done""")
        parts = [f"{rank} of 2 0,1,2,3 {os.uname().nodename}" for rank in range(2)]
        eventually(lambda: sorted(self.text("parts").splitlines()) == parts)
        self.allot("cancel", job)
        self.shown(job, "cancelled")
        self.assertEqual(self.text("saved"), "0\n1\n")

    def test_scancel_cancels_it_and_a_failed_node_does_not(self):
        job = self.submit("--team=a", "--gpus=1", script="echo $SLURM_JOB_ID $SLURMD_NODENAME >>runs; exec sleep 300")
        node = eventually(lambda: self.text("runs").split())[1]
        self.fail_node(node)
        second = eventually(lambda: self.text("runs").split()[2:])[0]
        self.run_("scancel", second, user=USER)
        self.shown(job, "cancelled")
        self.assertEqual(self.outcomes(job), ["node-failed", "cancelled"])

    def test_a_run_whose_gpus_are_idle_is_ended(self):
        class Exporter(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                for gpu in range(4):
                    busy = 90 if (self.path, gpu) == ("/n1", 0) else 0
                    labels = f'gpu="{gpu}",UUID="GPU-{gpu}",device="nvidia{gpu}",Hostname="{self.path[1:]}"'
                    self.wfile.write(f"DCGM_FI_DEV_GPU_UTIL{{{labels}}} {busy}\n".encode())

            def log_message(self, *_):
                pass

        exporter = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Exporter)
        threading.Thread(target=exporter.serve_forever, daemon=True).start()
        self.addCleanup(exporter.server_close)
        self.addCleanup(exporter.shutdown)
        end(self.server)
        self.serve("--dcgm-exporter", f"http://{{address}}:{exporter.server_port}/{{node}}")
        flags = ("-Aa", "--gres=gpu:1", "--nodelist=n1", "--comment=allot: class=interactive")
        busy = self.sbatch(*flags)
        self.await_state(busy, "RUNNING")
        idle = self.sbatch(*flags)
        self.await_state(idle, "CANCELLED")
        self.assertEqual(self.outcomes(f"slurm:{idle}"), ["idle"])
        self.assertEqual(self.field(busy, "State"), "RUNNING")


class Faults(LabTest):
    def counted(self, name):
        return f"echo {name} >>starts; until [ -e finish ]; do sleep 0.2; done"

    def finish_once_each(self, jobs):
        (self.folder / "finish").touch()
        for job in jobs:
            self.assertEqual(self.shown(job, "finished")["exit_code"], 0)
        self.assertEqual(sorted(map(int, self.text("starts").split())), list(range(len(jobs))))

    def one_of_each(self, first):
        return ["slurm:" + self.sbatch("-Aa", "--gres=gpu:1", script=self.counted(first)),
                self.submit("--team=a", "--gpus=1", script=self.counted(first + 1))]

    def test_a_failed_node_sends_its_job_back_to_allot(self):
        job = self.sbatch("-Aa", "--gres=gpu:1", script=TRAINING)
        eventually(lambda: self.text("progress"))
        node = self.field(job, "NodeList")
        once = self.sbatch("-Aa", "--gres=gpu:1", f"--nodelist={node}", "--comment=allot: resumable=false")
        self.await_state(once, "RUNNING")
        self.await_poll()
        self.fail_node(node)
        self.await_state(once, "NODE_FAIL")
        self.shown(f"slurm:{once}", "failed")
        eventually(lambda: self.field(job, "NodeList") not in ("", node))
        self.assertEqual(self.node(node)["state"], "failed")
        self.assertEqual(self.outcomes(f"slurm:{job}"), ["node-failed", "running"])

    def test_a_job_that_its_owner_requeues_is_held_again(self):
        job = self.sbatch("-Aa", "--gres=gpu:1", BORROWS)
        self.shown(f"slurm:{job}", "running")
        self.await_state(job, "RUNNING")
        self.allot("drain", "n1")
        self.allot("drain", "n2")
        self.run_("scontrol", "requeue", job, user=USER)
        eventually(lambda: self.field(job, "PriorityLong") == "0")
        self.allot("resume", "n2")
        eventually(lambda: self.field(job, "NodeList") == "n2" and self.field(job, "State") == "RUNNING")

    def test_sigkills_of_allot_lose_no_job_and_start_none_twice(self):
        jobs = []
        for first in range(0, 12, 2):
            jobs += self.one_of_each(first)
            threading.Event().wait(first * 0.03)  # To land at another point of the start each time.
            end(self.server)
            self.serve()
        eventually(lambda: len(self.text("starts").split()) == 8)
        end(self.server)
        (self.folder / "finish").touch()
        eventually(lambda: not self.run_("squeue", "--noheader", "--states=running"))
        self.serve()
        self.finish_once_each(jobs)

    def test_a_restore_leaves_slurms_jobs_running_and_holds_allots_own(self):
        theirs = self.sbatch("-Aa", "--gres=gpu:1", script=self.counted(0))
        own = self.submit("--team=a", "--gpus=1", "--resumable=false", script=self.counted(1))
        eventually(lambda: len(self.text("starts").split()) == 2)
        self.allot("backup", "backup")
        self.allot("cancel", own)
        self.shown(own, "cancelled")
        end(self.server)
        (self.folder / "state").rename(self.folder / "old-state")
        self.allot("restore", "backup", "--state", "state")
        self.serve()
        self.assertEqual(self.shown(own, "waiting")["reason"], "on-hold")
        self.await_poll()
        (self.folder / "finish").touch()
        self.shown(f"slurm:{theirs}", "finished")
        self.assertEqual([self.outcomes(own), self.outcomes(f"slurm:{theirs}")], [["node-failed"], ["finished"]])
        self.assertEqual(sorted(self.text("starts").split()), ["0", "1"])

    def test_a_restart_of_slurmctld(self):
        jobs = self.one_of_each(0)
        eventually(lambda: len(self.text("starts").split()) == 2)
        self.stop_controller()
        try:
            jobs.append(self.submit("--team=a", "--gpus=1", script=self.counted(2)))
            self.assertIn("Unable to contact", eventually(lambda: self.ask("backend")["trouble"]))
        finally:
            self.start_controller()
        eventually(lambda: len(self.text("starts").split()) == 3)
        self.finish_once_each(jobs)

    def test_a_slurmctld_that_answers_too_late(self):
        controller = self.daemon("slurmctld")
        jobs = ["slurm:" + self.sbatch("-Aa", "--gres=gpu:1", script=self.counted(0))]
        self.shim("sbatch", f'mkdir once 2>/dev/null && kill -STOP {controller}\nexec $real "$@"')
        try:
            jobs.append(self.submit("--team=a", "--gpus=1", script=self.counted(1)))
            eventually(lambda: self.ask("backend")["trouble"])
            self.assertEqual(len(self.ask("teams")), 2)
        finally:
            os.kill(controller, signal.SIGCONT)
        self.finish_once_each(jobs)
        eventually(lambda: not self.run_("squeue", "--noheader"))

    def test_commands_that_fail_before_or_after_their_work(self):
        for program in "sbatch", "scontrol", "squeue":
            self.shim(program, f"""
                echo >>{program}.calls
                case $(($(wc -l <{program}.calls) % 5)) in
                  1) $real "$@" >/dev/null; exit 1 ;;
                  2) exit 1 ;;
                esac
                exec $real "$@" """)
        self.finish_once_each(self.one_of_each(0) + self.one_of_each(2))
        self.assertIn("tries again", self.text("server.log"))

    def test_jobs_that_vanish(self):
        outside, own = self.one_of_each(0)
        waiting = "slurm:" + self.sbatch("-Aa", "--gres=gpu:1", "--begin=now+1hour")
        self.shown(waiting)
        eventually(lambda: len(self.text("starts").split()) == 2)
        end(self.server)
        (self.folder / "finish").touch()
        eventually(lambda: not self.run_("squeue", "--noheader", "--states=running,completing"))
        self.stop_controller()
        for saved in (self.lab / "state").glob("job_state*"):
            saved.unlink()
        self.start_controller()
        self.serve()
        self.shown(own, "finished")
        for job in outside, waiting:
            self.assertIn("no longer has it", self.shown(job, "cancelled")["message"])
        self.assertEqual(len(self.text("starts").split()), 2)


class Steps(LabTest):
    """From a plain Slurm to allot and back."""

    hook = None
    serves = False

    def findings(self):
        return {(finding["verdict"], finding["text"]) for finding in self.ask("doctor")["findings"]}

    def finds(self, verdict, words):
        return any(verdict == found and words in text for found, text in self.findings())

    def install_hook(self):
        def restart_with(settings):
            self.stop_controller()
            (self.lab / "slurm.conf").write_text(settings)
            self.start_controller()
        plain = (self.lab / "slurm.conf").read_text()
        (self.lab / "job_submit.lua").write_text(self.allot("slurm", "hook"))
        restart_with(plain + "JobSubmitPlugins=lua\n")
        self.addCleanup(restart_with, plain)

    def test_an_observer_changes_nothing_and_its_accounts_carry_over(self):
        for program in "sbatch", "scontrol", "scancel":
            self.shim(program, f'echo {program} "$@" >>calls; exec $real "$@"')
        early = self.sbatch("-Aa", "--gres=gpu:4", STAYS)
        self.await_state(early, "RUNNING")
        self.serve("--observe")
        brief = self.sbatch("-Ab", "--gres=gpu:1", script="true")
        self.assertEqual(len(self.shown(f"slurm:{brief}", "finished")["runs"]), 1)
        borrower = self.sbatch("-Aa", "--gres=gpu:4", BORROWS)
        self.shown(f"slurm:{borrower}", "running")
        owner = self.sbatch("-Ab", "--gres=gpu:4")
        wishes = eventually(lambda: self.ask("backend")["would"])
        self.assertEqual([(wish["outside"], wish["action"]) for wish in wishes], [(borrower, "stop")])
        self.assertEqual(self.shown(f"slurm:{early}")["team"], "a")
        self.assertRegex(self.text("calls"), r"\A(scontrol (--\w+ )*show .*\n)+\Z")
        self.assertFalse((self.lab / "allot.conf").exists())

        end(self.server)
        self.install_hook()
        self.serve()
        self.await_state(owner, "RUNNING")
        self.assertEqual(self.outcomes(f"slurm:{borrower}"), ["reclaimed"])
        self.assertEqual(self.shown(f"slurm:{early}")["id"], 100_000_001)

    def test_without_a_hook_held_jobs_are_governed_and_the_others_adopted(self):
        self.serve()
        self.assertTrue(self.finds("warning", "runs no job_submit.lua"))
        held = self.sbatch("-Aa", "--gres=gpu:4", "--hold", STAYS)
        self.await_state(held, "RUNNING")
        free = self.sbatch("-Aa", "--gres=gpu:4", BORROWS)
        self.shown(f"slurm:{free}", "running")
        plain = self.sbatch("--hold")
        self.shown(self.submit("--team=b", "--gpus=4", script="true"), "finished")
        eventually(lambda: self.outcomes(f"slurm:{free}") == ["reclaimed", "running"])
        self.assertEqual(self.field(plain, "Reason"), "JobHeldUser")

    def test_a_partition_that_is_not_there_is_named(self):
        refusal = self.attempt(self.program, "serve", "--backend=slurm", "--state=state", "--partition=gpus",
                               "--listen=127.0.0.1:0")
        self.assertEqual(refusal.returncode, 2)
        self.assertIn("did you mean 'gpu'", refusal.stderr)

    def test_leaving_releases_all_and_coming_back_takes_over(self):
        self.install_hook()
        self.serve()
        self.assertTrue(self.finds("ok", "holds the jobs with GPUs"))
        self.assertTrue(self.finds("warning", "TaskPlugin is"))
        self.assertFalse(self.finds("warning", "KillWait"))
        stopped = self.sbatch("-Aa", "--gres=gpu:4", "--nodelist=n1", "--nodes=1-2", MAY_STOP,
                              script="trap 'sleep 5; exit' TERM; touch ready; while :; do sleep 0.2; done")
        refused = self.sbatch("-Aelsewhere", "--gres=gpu:4")
        on_hold = self.sbatch("-Aa", "--gres=gpu:1", "--hold")
        self.await_comment(refused, "allot says")
        eventually((self.folder / "ready").exists)
        self.allot("drain", "n1")
        eventually(lambda: self.field(stopped, "RestartCnt") == "1" and "allot" in self.run_("sinfo", "-hR"))
        end(self.server)
        self.assertTrue(self.finds("warning", "KillWait"))

        self.assertEqual(self.ask("slurm", "leave"), {"released": 2, "resumed": 1, "warning": None})
        eventually(lambda: "RUNNING" in (self.field(stopped, "State"), self.field(refused, "State")))
        self.assertEqual([self.field(refused, "Comment"), self.field(stopped, "ReqNodes")], ["", "n1"])
        self.assertEqual(self.field(on_hold, "PriorityLong"), "0")
        self.run_("scontrol", "release", on_hold, user=USER)
        self.assertNotEqual(self.field(on_hold, "PriorityLong"), "0")
        self.assertEqual(self.field(on_hold, "Comment").strip(), "")
        large = self.sbatch("-Aa", "--gres=gpu:4", "--nodes=2")
        self.assertNotEqual(self.field(large, "PriorityLong"), "0")

        self.serve()
        eventually(lambda: self.field(large, "PriorityLong") == "0")
        self.allot("slurm", "leave")
        self.assertIn("leave", eventually(lambda: self.ask("backend")["trouble"]))
        self.assertNotEqual(self.field(large, "PriorityLong"), "0")

    def test_the_watchdog_leaves_once_the_server_has_been_down(self):
        self.install_hook()
        self.serve()
        self.in_background(self.program, "slurm", "watchdog", "--after=3s", log="watchdog.log")
        job = self.sbatch("-Aelsewhere", "--gres=gpu:1", script="true")
        self.await_comment(job, "refused")
        threading.Event().wait(4)
        self.assertEqual(self.field(job, "State"), "PENDING")
        end(self.server)
        self.await_state(job, "COMPLETED")
        self.await_state(self.sbatch("--gres=gpu:1", script="true"), "COMPLETED")

    def test_only_the_partitions_given_are_governed_and_a_sites_hook_goes_on(self):
        (self.lab / "site_job_submit.lua").write_text("""
            function slurm_job_submit(job) job.name = "seen" return slurm.SUCCESS end
            function slurm_job_modify() return slurm.SUCCESS end""")
        self.addCleanup((self.lab / "site_job_submit.lua").unlink)
        self.install_hook()
        self.run_("scontrol", "create", "PartitionName=other", "Nodes=n1")
        self.serve("--partition=gpu")
        other = self.sbatch("--partition=other", "--gres=gpu:4")
        self.addCleanup(self.run_, "scancel", other)
        self.await_state(other, "RUNNING")
        eventually(lambda: self.node("n1")["taken"] == 4)
        job = self.sbatch("-Aa", "--gres=gpu:1")
        eventually(lambda: self.field(job, "NodeList") == "n2")
        self.assertEqual((self.field(job, "Name"), len(self.ask("jobs"))), ("seen", 1))
        self.run_("scancel", other, job)
        eventually(lambda: not self.run_("squeue", "--noheader"))


class OtherHook(LabTest):
    """One that holds every job and lets only root change any, on a Slurm that counts memory."""

    hook = LABS / "job_submit.lua"
    settings = ("SelectTypeParameters=CR_Core_Memory",)

    def test_gpu_jobs_are_governed_and_the_others_let_through(self):
        job = self.sbatch("-Aa", "--gres=gpu:1", script="true")
        self.shown(f"slurm:{job}", "finished")
        self.await_state(self.sbatch(script="true"), "COMPLETED")
        self.assertEqual(len(self.ask("jobs")), 1)

    def test_a_job_that_names_no_memory_has_a_node_to_itself_unless_it_is_allots(self):
        whole = self.sbatch("-Aa", "--gres=gpu:1")
        self.await_state(whole, "RUNNING")
        for _ in range(4):
            self.submit("--team=b", "--gpus=1", script="echo $SLURMD_NODENAME >>nodes; exec sleep 300")
        eventually(lambda: self.text("nodes") == "n2\n" * 4)

    def test_a_heterogeneous_job_is_released_whole(self):
        job = self.run_("sbatch", "--parsable", "-Aa", "-G1", ":", "-Aa", "-G2", "--wrap=true", user=USER)
        self.assertEqual(self.shown(f"slurm:{job}", "finished")["gpus"], 3)

    def test_a_job_of_allots_own_is_not_requeued_behind_its_back(self):
        job = self.submit("--team=a", "--gpus=1", script="echo $SLURM_JOB_ID >>runs; exec sleep 300")
        first = eventually(lambda: self.text("runs").strip())
        self.run_("scontrol", "requeue", first)
        eventually(lambda: len(set(self.text("runs").split())) == 2)
        self.assertEqual((self.field(first, "State"), self.outcomes(job)), ("CANCELLED", ["node-failed", "running"]))


if __name__ == "__main__":
    require_lab()
    unittest.main(warnings="ignore")
