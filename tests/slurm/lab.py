"""A private Slurm cluster with an allot server on it, and the people who use them."""

import json
import os
import pwd
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
LABS = SOURCE / "tests" / "labs" / "slurm"
HOOK = SOURCE / "packaging" / "slurm" / "job_submit.lua"
PATH = os.environ["PATH"] + ":/usr/sbin"
USER = "nobody"
# In seconds, and far beyond what a loaded machine needs. It only ends a failing test.
PATIENCE = int(os.environ.get("ALLOT_PATIENCE", "90"))

TWO_TEAMS = """
version: 1
contract: {min_runtime: 2s, max_min_runtime: 1h, reclaim_after: 2s, grace: 20s}
classes: {interactive: {idle_timeout: 4s}}
tiers: [urgent]
teams:
  a: {guarantee: 4, tiers: [urgent]}
  b: {guarantee: 4}
"""


def require_lab():
    missing = [name for name in ("slurmctld", "slurmd", "sbatch", "munged", "ss") if not shutil.which(name, path=PATH)]
    if missing:
        lack = f"{', '.join(missing)}: run 'scripts/setup labs'"
    elif os.geteuid() != 0:
        lack = "root, to run jobs as other users"
    else:
        return
    print(f"These tests need {lack}.")
    sys.exit(1 if os.environ.get("ALLOT_REQUIRE_LABS") == "1" else 77)


def eventually(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("this never came true")
        time.sleep(0.2)
    return value


def end(process):
    process.kill()
    process.wait()


class LabTest(unittest.TestCase):
    """One cluster for all the tests of a class."""

    nodes, gpus = 2, 4
    hook = HOOK
    settings = ()
    node_line = gres = topology = ""  # More for the nodes' line of slurm.conf, for gres.conf and for topology.conf.
    accounting = False
    policy = TWO_TEAMS
    flags = ()
    serves = True

    @classmethod
    def setUpClass(cls):
        cls.root = Path(tempfile.mkdtemp(prefix="allot-slurm-", dir="/tmp"))
        cls.addClassCleanup(shutil.rmtree, cls.root)
        cls.root.chmod(0o755)
        cls.lab = cls.root / "lab"
        (cls.root / "bin").mkdir()
        # The build may be in a folder that is closed to other users.
        cls.program = shutil.copy(os.environ["ALLOT_PROGRAM"], cls.root / "bin")
        cls.environment = {"PATH": PATH, "SLURM_CONF": str(cls.lab / "slurm.conf"),
                           "ALLOT_RUNTIME_DIR": str(cls.root / "run")}
        (cls.root / "run").mkdir(mode=0o755)
        settings = ["SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1", "KillWait=20",
                    "JobFileAppend=1", "MessageTimeout=4", *cls.settings]
        if cls.accounting:
            settings.insert(0, cls.bring_up("accounting-lab.sh", cls.root / "accounts", lambda port: ([port], {})))
        cls.bring_up("slurm-lab.sh", cls.lab, lambda port: ([cls.nodes, cls.gpus], {
            "LAB_PORT": str(port), "LAB_CONF": "\n".join(settings).replace("SPARE_PORT", str(port + cls.nodes + 1)),
            "LAB_LUA": str(cls.hook or ""), "LAB_NODE": cls.node_line, "LAB_GRES": cls.gres,
            "LAB_TOPOLOGY": cls.topology}))

    @classmethod
    def bring_up(cls, script, folder, terms_for):
        """What the script prints. `terms_for` gives its arguments and variables for a port."""
        for _ in range(5):  # Its ports may be in use.
            cls.port = random.randrange(10_000, 20_000)
            arguments, variables = terms_for(cls.port)
            started = subprocess.run([LABS / script, "up", folder, *map(str, arguments)],
                                     env=cls.environment | variables, capture_output=True, text=True)
            if started.returncode == 0:
                cls.addClassCleanup(subprocess.run, [LABS / script, "down", folder], env=cls.environment)
                return started.stdout
            shutil.rmtree(folder, ignore_errors=True)
        raise RuntimeError(started.stderr)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.root))
        self.folder.chmod(0o777)
        (self.folder / "shims").mkdir()
        (self.folder / "policy.yaml").write_text(self.policy)
        self.server = None
        self.addCleanup(self.clear_up)
        if self.serves:
            self.serve(*self.flags)

    def clear_up(self):
        if self.server:
            end(self.server)
            if not self._outcome.success or any(test is self for test, _ in self.troubles()):
                print((self.folder / "server.log").read_text(), self.run_("squeue", "-o%i %T %r %N %k"))
        eventually(self.cancel_all)
        self.run_("scontrol", "update", f"NodeName=n[1-{self.nodes}]", "State=RESUME", check=False)
        (self.lab / "allot.conf").unlink(missing_ok=True)

    def cancel_all(self):
        """Says whether none was left."""
        jobs = set(self.run_("squeue", "--noheader", "--all", "--format=%F").split())
        for how in (["--signal=KILL", "--full"], []) if jobs else ():
            self.run_("scancel", *how, *jobs, check=False)
        return not jobs

    def troubles(self):
        return self._outcome.result.failures + self._outcome.result.errors

    # Commands

    def spawn(self, *words, user="root", **more):
        account = pwd.getpwnam(user)
        more.setdefault("env", self.environment)
        return subprocess.Popen([str(word) for word in words], cwd=self.folder, user=account.pw_uid,
                                group=account.pw_gid, extra_groups=[], text=True, stdin=subprocess.DEVNULL, **more)

    def attempt(self, *words, user="root", **more):
        """Its exit status, and all that it printed."""
        with self.spawn(*words, user=user, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **more) as process:
            try:
                output, errors = process.communicate(timeout=PATIENCE)
            finally:
                process.kill()
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def run_(self, *words, user="root", check=True, **more):
        result = self.attempt(*words, user=user, **more)
        if check:
            self.assertEqual(result.returncode, 0, result)
        return result.stdout.rstrip("\n")

    def in_background(self, *words, user="root", log):
        with open(self.folder / log, "a") as file:
            process = self.spawn(*words, user=user, stdout=file, stderr=file)
        self.addCleanup(end, process)
        return process

    def text(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    # allot

    def serve(self, *flags):
        (self.folder / "state" / "url").unlink(missing_ok=True)
        environment = self.environment | {"PATH": f"{self.folder / 'shims'}:{PATH}"}
        with open(self.folder / "server.log", "a") as log:
            self.server = self.spawn(self.program, "serve", "--backend", "slurm", "--state", "state", "--policy",
                                     "policy.yaml", "--listen", "127.0.0.1:0", *flags, env=environment, stdout=log,
                                     stderr=log)
        eventually(lambda: self.text("state/url") or self.server.poll() is not None)
        self.assertIsNone(self.server.poll(), self.text("server.log"))

    def allot(self, *words, **more):
        return self.run_(self.program, *words, **more)

    def ask(self, *words):
        return json.loads(self.allot(*words, "--json", check=False) or "null")

    def submit(self, *flags, script, user=USER, **more):
        return self.allot("submit", *flags, "--", "sh", "-c", script, user=user, **more)

    def shown(self, job, state=None):
        """Waits until allot knows the job, and it is in that state."""
        def look():
            shown = self.ask("show", job)
            return shown if shown and state in (None, shown.get("state")) and "state" in shown else None
        return eventually(look)

    def outcomes(self, job):
        return [run["outcome"] for run in self.shown(job)["runs"]]

    def node(self, name):
        return next(node for node in self.ask("nodes") if node["name"] == name)

    # Slurm

    def sbatch(self, *flags, script="exec sleep 300", user=USER):
        return self.run_("sbatch", "--parsable", "--output=%j.out", *flags, "--wrap", script, user=user)

    def field(self, job, name):
        return self.run_("squeue", "--noheader", "--states=all", "--array", f"--jobs={job}", f"--Format={name}:0")

    def await_state(self, job, state):
        eventually(lambda: self.field(job, "State") == state)

    def await_comment(self, job, words):
        eventually(lambda: words in self.field(job, "Comment"))

    def await_reason(self, job, words):
        """Of one of allot's ids, or of "slurm:" and one of Slurm's."""
        eventually(lambda: words in self.allot("why", job, check=False))

    def await_poll(self):
        """Until the server has seen all that has happened so far."""
        self.shown("slurm:" + self.sbatch("-Aa", "--gres=gpu:1", "--hold"))

    def daemon(self, name):
        return int((self.lab / "pids" / name).read_text().split()[0])

    def fail_node(self, name):
        """Its slurmd falls silent, and slurmctld is spared the five minutes that it takes to notice."""
        slurmd = self.daemon(name)
        os.kill(slurmd, signal.SIGSTOP)
        self.addCleanup(os.kill, slurmd, signal.SIGCONT)
        self.run_("scontrol", "update", f"NodeName={name}", "State=DOWN", "Reason=Not responding")

    def stop_controller(self):
        pid = self.daemon("slurmctld")
        os.kill(pid, signal.SIGTERM)
        status = Path(f"/proc/{pid}/stat")

        def is_gone():
            try:
                return status.read_text().rsplit(") ", 1)[1].startswith("Z")
            except OSError:
                return True
        eventually(is_gone)

    def start_controller(self):
        """In the lab's books, so that it goes down with the rest."""
        with open(self.lab / "log" / "slurmctld.log", "a") as log:
            process = self.spawn("slurmctld", "-D", stdout=log, stderr=log, start_new_session=True)
        type(self).controller = process
        born = Path(f"/proc/{process.pid}/stat").read_text().rsplit(") ", 1)[1].split()[19]
        (self.lab / "pids" / "slurmctld").write_text(f"{process.pid} {born}\n")
        eventually(lambda: self.attempt("sinfo").returncode == 0)

    def shim(self, program, script):
        """Stands between the server and one of Slurm's commands, which is $real."""
        draft = self.folder / "shims" / "draft"
        draft.write_text(f"#!/bin/sh\ncd {self.folder}\nreal={shutil.which(program, path=PATH)}\n{script}\n")
        draft.chmod(0o755)
        draft.rename(draft.with_name(program))
