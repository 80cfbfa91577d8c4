"""No stop destroys work, with real containers under a real kubelet. The one node has eight GPUs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
import lab as labs
from lab import eventually, job, template

IMAGE = "localhost/busybox:1"
MAX_LOSS = 10
POLICY = f"""
contract: {{min_runtime: 2s, max_min_runtime: 4s, reclaim_after: 2s, grace: 2s, max_loss: {MAX_LOSS}s}}
teams:
  speech: {{guarantee: 4}}
  vision: {{guarantee: 4}}
"""


class KubeletLab(labs.Lab):
    """The control plane that kubelet-lab.sh has started around this process."""

    def _script(self, verb, *_):
        if verb == "up":
            self.home.symlink_to(Path(os.environ["KUBECONFIG"]).parent)


class Containers(harness.LabTest):
    kind_of_lab = KubeletLab

    def setUp(self):
        super().setUp()
        self.folder = Path(tempfile.mkdtemp(dir=self.lab.folder))
        self.serve(policy=POLICY, direct=True)

    def start(self, team, name, gpus, script, annotations=None):
        """A Job that runs the script in the test's folder."""
        pods = template(gpus, annotations, automountServiceAccountToken=False,
                        volumes=[{"name": "work", "hostPath": {"path": str(self.folder)}}])
        pods["spec"]["containers"][0] |= {"name": "trainer", "image": IMAGE, "command": ["sh", "-c", script],
                                          "workingDir": "/work",
                                          "volumeMounts": [{"name": "work", "mountPath": "/work"}]}
        self.lab.create("jobs", team, job(name, pods))
        return f"{team}/job/{name}"

    def text(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def await_protection(self, name):
        start = self.server.await_job(name, "running")["runs"][0]["start"]
        eventually(lambda: time.time() > start + MAX_LOSS + 1)

    def claim_guarantee(self):
        owner = self.start("speech", "owner", 4, "true")
        eventually(lambda: self.server.json("show", owner).get("reason") == "unsaved-work", self.server.log)
        return owner

    def assert_stopped_just_after_a_save(self, name):
        first = self.server.await_job(name, "running", runs=2)["runs"][0]
        self.assertEqual(first["outcome"], "preempted")
        self.assertGreater(first["stop"] - first["start"], MAX_LOSS)
        self.assertLessEqual(first["lost"], MAX_LOSS)
        return first

    def test_a_plain_script_outlives_a_guarantee_a_priority_a_drain_and_a_restart(self):
        plain = self.start("vision", "plain", 8, "echo start >>starts; until [ -e finish ]; do sleep 0.2; done")
        self.await_protection(plain)
        self.await_event("vision", min(self.bound("vision")), "so it is protected")

        owner = self.claim_guarantee()
        urgent = self.start("vision", "urgent", 4, "true", {"allot/priority": "5"})
        self.server.await_job(urgent, "waiting")
        self.assertIn("protected: it goes on", self.server.run("drain", "real-0").stdout)
        self.server.stop()
        self.server.start()
        time.sleep(8)  # Beyond every minimum runtime, which is when the stops would come.

        (self.folder / "finish").touch()
        self.assertEqual(self.server.await_job(plain, "finished", runs=1)["runs"][0]["stop"], None)
        self.assertEqual(self.text("starts"), "start\n")
        self.server.run("resume", "real-0")
        for name in owner, urgent:
            self.server.await_job(name, "finished")

    def test_a_script_reports_its_saves_in_one_line(self):
        saver = self.start("vision", "saver", 8, """
            echo "start $(cat checkpoint)" >>starts
            until [ -e go ]; do sleep 0.2; done
            while :; do echo saved >checkpoint; echo allot: saved; sleep 4; done""", {"allot/checkpoint-every": "4s"})
        self.await_protection(saver)
        self.claim_guarantee()
        (self.folder / "go").touch()
        self.assert_stopped_just_after_a_save(saver)
        eventually(lambda: self.text("starts") == "start \nstart saved\n")
        self.await_event("vision", min(self.bound("vision")), "it has started again, as run 2; run 1 was preempted")

    def test_a_save_that_is_heard_of_late_is_not_dated_late(self):
        saver = self.start("vision", "saver", 8, """
            until [ -e go ]; do sleep 0.2; done
            echo allot: saved; touch reported; exec sleep 1d""", {"allot/checkpoint-every": "1h"})
        self.await_protection(saver)
        self.server.stop()
        (self.folder / "go").touch()
        eventually((self.folder / "reported").exists)
        time.sleep(2)
        self.server.start()
        save = eventually(lambda: self.server.json("show", saver)["runs"][0]["last_save"], self.server.log)
        self.assertLessEqual(save, (self.folder / "reported").stat().st_mtime)

    def test_a_submitted_job_touches_a_file_and_its_variables_go_when_it_ends(self):
        script = """
            echo "run $ALLOT_RUN_NUMBER has $TOKEN"
            [ $ALLOT_RESUMED = 0 ] || exec sleep 3
            until [ -e /tmp/go ]; do sleep 0.2; done
            while :; do touch "$ALLOT_SAVED"; sleep 4; done"""
        number = self.server.run("submit", "--team", "vision", "--gpus", 8, "--image", IMAGE, "--env", "TOKEN=hunter2",
                                 "--", "sh", "-c", script).stdout.strip()
        self.await_protection(number)
        eventually(lambda: "run 1" in self.server.run("logs", number).stdout)
        self.claim_guarantee()
        self.lab.run("kubectl", "exec", "--namespace", "vision", min(self.bound("vision")), "--", "touch", "/tmp/go")
        self.assert_stopped_just_after_a_save(number)
        self.server.await_job(number, "finished")
        self.assertIn("run 2 has hunter2", self.server.run("logs", number).stdout)
        eventually(lambda: "hunter2" not in str(self.lab.list("jobs") + self.lab.list("pods")))


def run_beside_a_kubelet():
    script = labs.SCRIPTS / "kubelet-lab.sh"
    harness.require_lab(None if os.geteuid() == 0 else "real containers need root")
    with tempfile.TemporaryDirectory(prefix="allot-kubelet-") as folder:
        environment = {**os.environ, "ALLOT_BESIDE_A_KUBELET": "1"}
        return subprocess.run([script, folder, sys.executable, "-B", *sys.argv], env=environment).returncode


if __name__ == "__main__":
    if "ALLOT_BESIDE_A_KUBELET" not in os.environ:
        sys.exit(run_beside_a_kubelet())
    harness.main()
