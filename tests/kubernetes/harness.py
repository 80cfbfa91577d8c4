"""The real program in a lab of four nodes with eight GPUs each, under the rights that the chart gives it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import lab as labs
from lab import eventually, holds_room
from proxy import Proxy

PROGRAM = os.environ.get("ALLOT_PROGRAM", labs.ROOT / "build" / "allot")
NODES = [f"gpu-{i:04}" for i in range(4)]
TEAMS = ["speech", "vision"]
POLICY = """
contract: {min_runtime: 1h, reclaim_after: 1s, grace: 7s}
teams:
  speech: {guarantee: 16}
  vision: {guarantee: 16}
"""


class Server:
    def __init__(self, folder, kubeconfig, policy, flags):
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.policy = self.folder / "policy.yaml"
        self.policy.write_text(policy)
        self.flags = flags
        self.environment = {**{name: value for name, value in os.environ.items() if not name.startswith("ALLOT_")},
                            "KUBECONFIG": str(kubeconfig), "ALLOT_RUNTIME_DIR": str(self.folder / "run"),
                            "no_proxy": "127.0.0.1"}
        self.process = None

    def start(self):
        command = [PROGRAM, "serve", "--backend", "kubernetes", "--state", self.folder / "state", "--policy",
                   self.policy, "--listen", "127.0.0.1:0", "--json", *self.flags]
        with open(self.folder / "log", "a") as log, open(self.folder / "greeting", "w") as greeting:
            self.process = subprocess.Popen(command, env=self.environment, stdout=greeting, stderr=log)
        eventually(lambda: (self.folder / "greeting").read_text() or self.process.poll() is not None, self.log)
        assert self.process.poll() is None, self.log()

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            self.process.send_signal(how)
        return self.process.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def run(self, *arguments):
        return subprocess.run([PROGRAM, *map(str, arguments)], env=self.environment, capture_output=True, text=True,
                              timeout=120)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        return json.loads(done.stdout) if done.returncode == 0 else {}

    def await_job(self, name, state, runs=None):
        def has_come():
            shown = self.json("show", name)
            return shown.get("state") == state and runs in (None, len(shown["runs"])) and shown
        return eventually(has_come, lambda: f"{name} is {state}: {self.json('show', name)}\n{self.log()}")


class LabTest(unittest.TestCase):
    """No node may ever be overfilled, and the server must end cleanly, whatever else a test looks at."""

    kind_of_lab = labs.Lab

    @classmethod
    def setUpClass(cls):
        cls.lab = cls.kind_of_lab(len(NODES), 8)
        cls.addClassCleanup(cls.lab.close)
        cls.token = cls.lab.grant_charts_rights()
        cls.auditor = labs.Auditor(cls.lab, 8)
        for team in TEAMS:
            cls.lab.create("namespaces", None, {"metadata": {"name": team}})

    def setUp(self):
        self.addCleanup(self._clear_cluster)
        self.proxy = Proxy(self.lab)
        self.addCleanup(self.proxy.close)

    def _clear_cluster(self):
        self.auditor.catch_up()
        overfilled, self.auditor.overfilled = self.auditor.overfilled, []
        for team in ["default", *TEAMS]:
            for kind in ("deployments", "replicasets", "jobs", "poddisruptionbudgets", "events"):
                self.lab.delete(kind, team)

        def is_empty():
            for team in ["default", *TEAMS]:
                self.lab.delete("pods", team, gracePeriodSeconds=0)
            return not self.lab.list("pods")
        eventually(is_empty, "all pods are gone")
        self.lab.delete("leases", "kube-system", "allot")
        self.assertEqual(overfilled, [])

    def serve(self, *flags, policy=POLICY, token=None, direct=False):
        kubeconfig = self.lab.kubeconfig("allot", token or self.token, None if direct else self.proxy.url)
        server = Server(self.lab.folder, kubeconfig, policy, flags)
        self.addCleanup(lambda: self.assertIn(server.stop(), (0, -signal.SIGKILL), server.log()))
        server.start()
        self.server = server
        return server

    def least_token(self):
        """Of a user with the least rights that a secondary scheduler can have."""
        self.lab.run("kubectl", "apply", "--validate=false", "--filename", "-",
                     text=(labs.SCRIPTS / "rbac.yaml").read_text().replace("name: allot}", "name: least}")
                     .replace("kind: User, name: least", "kind: User, name: allot")
                     .replace("{name: allot, namespace", "{name: least, namespace"))
        return (self.lab.home / "allot.token").read_text()

    def change_node(self, name, patch, undo):
        self.lab.patch("nodes", None, name, patch)
        self.addCleanup(self.lab.patch, "nodes", None, name, undo)

    def add(self, team, *pods):
        for one in pods:
            self.lab.create("pods", team, one)

    def add_gang(self, team, name, size, gpus, **more):
        labels = {"allot/group": name, "allot/group-size": str(size)}
        self.add(team, *(labs.pod(f"{name}-{i}", gpus, labels=labels, **more) for i in range(size)))

    def pods(self, team, prefix=""):
        return [one for one in self.lab.list("pods", team) if one["metadata"]["name"].startswith(prefix)]

    def bound(self, team, prefix=""):
        """The nodes of the pods that hold room and are not on their way out, by the pod's name."""
        return {one["metadata"]["name"]: one["spec"]["nodeName"] for one in self.pods(team, prefix)
                if holds_room(one) and "deletionTimestamp" not in one["metadata"]}

    def await_bound(self, team, prefix="", count=1):
        def have_come():
            found = self.bound(team, prefix)
            return len(found) == count and [found]
        return eventually(have_come, lambda: f"{count} of {team}/{prefix}* are bound, and not "
                          f"{self.bound(team, prefix)}\n{self.server.log()}")[0]

    def node_of(self, team, name):
        return eventually(lambda: self.bound(team).get(name), lambda: f"{name} is bound\n{self.server.log()}")

    def condition(self, team, name):
        conditions = self.lab.get("pods", team, name)["status"].get("conditions", [])
        return next((one for one in conditions if one["type"] == "PodScheduled"), {})

    def await_reason(self, team, name, words):
        """Returns the condition of a pod that is pending, once that has these words."""
        eventually(lambda: words in self.condition(team, name).get("message", ""),
                   lambda: f"{name} is told '{words}', and not {self.condition(team, name)}\n{self.server.log()}")
        self.assertNotIn(name, self.bound(team))
        return self.condition(team, name)

    def await_event(self, team, name, words):
        return eventually(lambda: next((one for one in self.lab.list("events", team)
                                        if one["involvedObject"]["name"] == name and words in one["message"]), None),
                          lambda: f"{name} has an Event with '{words}': {self.lab.list('events', team)}")

    def protect(self, team, labels, healthy, **budget):
        """Returns once the budget's controller has counted the pods."""
        body = {"metadata": {"generateName": "keep-"}, "spec": {"selector": {"matchLabels": labels}, **budget}}
        name = self.lab.create("poddisruptionbudgets", team, body)["metadata"]["name"]
        eventually(lambda: self.lab.get("poddisruptionbudgets", team, name)["status"]["currentHealthy"] == healthy,
                   "the budget is counted")


def require_lab(missing=None):
    if missing := labs.what_is_missing() or missing:
        is_required = os.environ.get("ALLOT_REQUIRE_LABS") == "1"
        print(f"{'Failed' if is_required else 'Skipped'}: {missing}")
        sys.exit(1 if is_required else 77)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def main():
    require_lab()
    try:
        unittest.main(verbosity=2, warnings="ignore")
    finally:
        for case in LabTest.__subclasses__():
            case.doClassCleanups()
