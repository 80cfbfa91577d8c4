"""Runs the scripts of `allot init --slurm` on fresh Debian hosts made of namespaces, and uses the cluster."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import PROGRAM, ROOT, SKIPPED, run, scratch_folder, until

LAB = ROOT / "tests" / "labs" / "slurm" / "hosts-lab.sh"
IMAGES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "allot"
# Prints the GPUs that the cgroup lets it open.
OPEN_GPUS = "for gpu in /dev/nvidia?; do cat $gpu 2>&1 | grep -q 'not permitted' || printf '%s ' $gpu; done"


def make_package(folder):
    """With the libraries that the program was linked to, which another release of Debian lacks."""
    tree = folder / "package"
    for name in "DEBIAN", "usr/bin", "usr/local/lib":
        (tree / name).mkdir(parents=True)
    shutil.copy(PROGRAM, tree / "usr/bin/allot")
    for name, path in re.findall(r"(\S+) => (/\S+)", run("ldd", PROGRAM)):
        if not re.match(r"lib(c|m|z|gcc_s|stdc\+\+)\.", name):
            shutil.copy(path, tree / "usr/local/lib" / name)
    (tree / "DEBIAN/triggers").write_text("activate-noawait ldconfig\n")
    (tree / "DEBIAN/control").write_text("Package: allot\nVersion: 1\nArchitecture: all\nMaintainer: nobody\n"
                                         "Depends: curl, libsqlite3-0\nDescription: allot\n")
    run("dpkg-deb", "--build", "-Znone", tree, folder / "allot.deb")
    return folder / "allot.deb"


class Debian13(unittest.TestCase):
    """The controller has one GPU, and another host has two."""

    release = "trixie"

    @classmethod
    def setUpClass(cls):
        if os.geteuid() != 0 or not (IMAGES / f"host-{cls.release}/srv/packages/Packages").exists():
            print("These tests need root, and images of Debian: run 'scripts/setup-slurm'.")
            sys.exit(1 if os.environ.get("ALLOT_REQUIRE_LABS") == "1" else SKIPPED)
        if not Path("/sys/fs/cgroup/memory").exists():
            print("These tests need cgroups of version 1, whose controllers a host in a namespace can use as they are.")
            sys.exit(SKIPPED)
        cls.folder = scratch_folder(cls.addClassCleanup)
        cls.lab, cls.scripts = cls.folder / "hosts", cls.folder / "scripts"
        run(LAB, "up", cls.lab, cls.release, "head:1", "gpu1:2", "spare:1")
        cls.addClassCleanup(run, LAB, "down", cls.lab)
        run(PROGRAM, "init", "--slurm", "head:a100:1", "gpu1:a100:2", "--package", make_package(cls.folder),
            "--out", cls.scripts)
        for host in "gpu1", "head":
            cls.on(host, "useradd --uid 1500 --create-home --shell /bin/bash ada")
            cls.set_up(host)

    @classmethod
    def attempt(cls, host, script, user="root", stdin=""):
        command = ["bash", "-c", script] if user == "root" else ["runuser", "--login", user, "-c", script]
        return subprocess.run([LAB, "on", cls.lab, host, *command], input=stdin, capture_output=True, text=True,
                              timeout=400)

    @classmethod
    def on(cls, host, script, **more):
        done = cls.attempt(host, script, **more)
        if done.returncode != 0:
            raise AssertionError(f"{script} on {host} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    @classmethod
    def set_up(cls, host):
        return cls.on(host, "bash", stdin=(cls.scripts / f"{host}.sh").read_text())

    def ada(self, script):
        return self.on("gpu1", script, user="ada")

    def tearDown(self):
        self.on("head", "scancel --user=ada")
        until(lambda: not self.on("head", "squeue --noheader"), "the jobs to end")

    def test_a_job_on_two_nodes_runs_and_is_in_the_accounts(self):
        job = self.ada("sbatch --parsable -A research -N2 --gres=gpu:1 -o two.out --wrap 'srun hostname; exit 3'")
        self.assertEqual(self.attempt("gpu1", f"allot wait {job}", user="ada").returncode, 3)
        self.assertCountEqual(self.ada("cat two.out").split(), ["head", "gpu1"])
        sacct = f"sacct -nPX -j {job} -o State,ExitCode,AllocTRES"
        self.assertRegex(until(lambda: re.search("FAILED.*", self.ada(sacct)), "sacct")[0], r"3:0\|.*gres/gpu=2,mem=")

        own = self.ada("allot submit --team research --gpus 2 --nodes 2 -- hostname")
        self.assertCountEqual(self.ada(f"allot wait {own} && allot logs {own}").split(), ["head", "gpu1"])
        for host in "head", "gpu1":
            said = self.on(host, "allot run --team research --gpus 2 --nodes 2 -- hostname", user="ada")
            self.assertCountEqual(said.split(), ["head", "gpu1"])

    def test_a_job_is_kept_to_its_gpu_cpus_and_memory(self):
        flags = "--team research --gpus 1 --gpu-model a100 --cpus 1"
        said = self.ada(f"allot run {flags} -- sh -c {shlex.quote(OPEN_GPUS + '; nproc')}").split()
        threads = self.ada("sinfo -hN -n gpu1 -o %Z")
        self.assertEqual(said[0], "/dev/nvidia0")
        self.assertIn(said[1], ["1", threads])
        fill = "dd if=/dev/zero of=/dev/null bs=300M count=1"
        greedy = self.attempt("gpu1", f"allot run {flags} --memory 64MiB -- {fill}", user="ada")
        self.assertNotEqual(greedy.returncode, 0)
        self.assertRegex(greedy.stderr, "(?i)out.of.memory|oom")

    def test_jobs_that_name_no_memory_fill_every_gpu(self):
        self.ada("sbatch -A research --gpus=1 --array=1-3 --wrap 'sleep 300'")
        until(lambda: self.ada("squeue -hr -o %T").split() == ["RUNNING"] * 3, "three jobs to run")
        total = int(self.ada("awk '/^MemTotal/ { print $2 }' /proc/meminfo")) // 1024
        cpus, memory = map(int, self.ada("sinfo -hN -n gpu1 -o '%c %m'").split())
        self.assertEqual((cpus, memory), (os.cpu_count(), total - total // 20 - 512))
        self.assertIn(f"DefMemPerGPU={memory // 2}\n", self.on("head", "cat /etc/slurm/job_defaults.conf"))

    def test_users_are_known_on_every_node_and_secrets_are_kept(self):
        me = "curl -s --cacert /etc/allot/server.crt https://head:7468/api/v1/me -H \"Authorization: Munge $1\""

        def ask(payload, times=1, user="ada"):
            script = f"set -- $(printf {shlex.quote(payload)} | munge); " + "; echo; ".join([me] * times)
            return [json.loads(line) for line in self.on("gpu1", script, user=user).split("\n") if line]
        first, again = ask("allot GET /api/v1/me", times=2)
        self.assertEqual((first["user"], first["role"], first["via"]), ("ada", "member", "munge"))
        self.assertIn("replayed", again["error"].lower())
        self.assertIn("made for something else", ask("allot GET /api/v1/jobs")[0]["error"])
        self.assertEqual(ask("allot GET /api/v1/me", user="root")[0]["role"], "administrator")
        self.assertIn("only on the server's machine", self.attempt("gpu1", "allot page").stderr)
        self.assertIn("https://head:7468/#/login", self.ada("allot page"))
        self.assertEqual(self.attempt("gpu1", "allot drain gpu1", user="ada").returncode, 2)

        munge_key = (self.scripts / "head.keys").read_text().split("\n")[0]
        search = "grep -rlsF -f - /etc /var/lib /var/log /var/cache /run /tmp || true"
        for host in "head", "gpu1":
            self.assertEqual(self.on(host, search, user="ada", stdin=f"{munge_key}\nBEGIN PRIVATE KEY\n"), "")
            self.assertIn("/etc/munge/munge.key", self.on(host, search, stdin=munge_key))
        self.assertNotIn("PRIVATE KEY", (self.scripts / "gpu1.sh").read_text())

    def test_doctor_finds_nothing_to_fix(self):
        findings = json.loads(self.on("head", "allot doctor --json"))["findings"]
        self.assertEqual([one for one in findings if one["verdict"] != "ok"], [])

    def test_a_second_run_keeps_jobs_and_edits(self):
        job = self.ada("sbatch --parsable -A research --gres=gpu:2 --wrap 'sleep 300'")
        until(lambda: self.ada(f"squeue -h -j {job} -o %T") == "RUNNING", "the job to run")
        for host in "gpu1", "head":
            self.on(host, "echo MinJobAge=600 >>/etc/slurm/slurm.conf")
            self.assertIn("keeping your /etc/slurm/slurm.conf", self.set_up(host))
        self.assertRegex(self.ada("scontrol show config"), r"MinJobAge += 600")
        shown = json.loads(self.ada(f"allot show {job} --json"))
        self.assertEqual((shown["state"], len(shown["runs"])), ("running", 1))

    def test_all_comes_back_after_a_reboot(self):
        job = self.ada("sbatch --parsable -A research --gpus=1 --wrap true")
        self.ada(f"allot wait {job}")
        sacct, record = f"sacct -nPX -j {job} -o State,Account,AllocTRES", r"COMPLETED\|research\|.*gres/gpu=1"
        until(lambda: re.search(record, self.ada(sacct)), "slurmctld to hand the job to slurmdbd")
        for host in "gpu1", "head":
            run(LAB, "reboot", self.lab, host)
        until(lambda: self.attempt("gpu1", "allot nodes", user="ada").returncode == 0, "allot")
        until(lambda: self.ada("sinfo -hN -o %t").split() == ["idle"] * 2, "the nodes")
        self.assertNotIn("127.", self.ada("sinfo -hN -o %o"))
        self.assertRegex(self.ada(sacct), record)
        said = self.ada("allot run --team research --gpus 2 --nodes 2 -- hostname")
        self.assertCountEqual(said.split(), ["head", "gpu1"])

    def test_a_script_stops_before_it_changes_a_host_that_it_does_not_suit(self):
        def refusal(host, script):
            done = self.attempt(host, "bash", stdin=script.read_text())
            self.assertEqual(done.returncode, 1)
            return done.stderr
        other = self.folder / "other"
        run(PROGRAM, "init", "--slurm", "head:0", "gpu1:2", "spare:4", "--package", self.folder / "allot.deb",
            "--out", other)
        self.assertIn("this script is for gpu1, and this host is spare", refusal("spare", other / "gpu1.sh"))
        self.assertIn("with other keys", refusal("gpu1", other / "gpu1.sh"))
        self.assertIn("it has 1 GPUs (/dev/nvidia0), and 'allot init --slurm' was told 4",
                      refusal("spare", other / "spare.sh"))
        self.on("spare", "mkdir /etc/slurm && echo ClusterName=mine >/etc/slurm/slurm.conf")
        self.assertIn("a Slurm that this script did not make", refusal("spare", other / "spare.sh"))
        self.assertEqual(self.on("spare", "cat /etc/slurm/*; ls -d /etc/munge /etc/allot /var/lib/allot-setup; true"),
                         "ClusterName=mine")


class Debian12(Debian13):
    release = "bookworm"


if __name__ == "__main__":
    unittest.main(verbosity=2)
