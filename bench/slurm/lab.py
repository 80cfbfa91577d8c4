"""A private Slurm cluster and an allot server in a scratch folder, for the benchmarks beside this file."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LABS = ROOT / "tests" / "labs" / "slurm"
SLURM_LAB = LABS / "slurm-lab.sh"
CLIENTS = 4

# No log and no search for a job's processes slows Slurm down.
LEAN = """ProctrackType=proctrack/pgid
SlurmctldDebug=error
SlurmdDebug=error
MaxArraySize=100000
MaxJobCount=100000
"""


def parse_options(parser: argparse.ArgumentParser, ports: str) -> argparse.Namespace:
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "allot")
    parser.add_argument("--port", type=int, default=26800, help=f"the first of {ports} free ones")
    options = parser.parse_args()
    if not options.program.exists():
        sys.exit(f"there is no {options.program}; build it, or give --program")
    for name in ("ALLOT_URL", "ALLOT_TOKEN"):
        os.environ.pop(name, None)  # They are for another server.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or else the daemons would be left running.
    return options


def run(*command: object, environment: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **(environment or {})})
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} failed: {done.stderr}")
    return done.stdout


def wait_for(what: str, condition: Callable[[], object], patience: float = 600, pause: float = 1) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"waited in vain for {what}")
        time.sleep(pause)


@dataclass(frozen=True)
class Lab:
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        return {
            "SLURM_CONF": str(self.folder / "slurm" / "slurm.conf"),
            "ALLOT_RUNTIME_DIR": str(self.folder / "runtime"),
        }

    def run(self, *command: object) -> str:
        return run(*command, environment=self.environment)

    def submit(self, team: str, gpus: int, script: str, *flags: str) -> None:
        self.run("sbatch", f"--account={team}", f"--gres=gpu:{gpus}", "--output=/dev/null", *flags, "--wrap", script)


@contextmanager
def scratch_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="allot-", dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Lab(Path(name))


@contextmanager
def slurm_in(lab: Lab, port: int, nodes: int, gpus_per_node: int, **settings: str) -> Iterator[None]:
    run(SLURM_LAB, "up", lab.folder / "slurm", nodes, gpus_per_node, environment={"LAB_PORT": str(port), **settings})
    try:
        yield
    finally:
        run(SLURM_LAB, "down", lab.folder / "slurm")


@contextmanager
def serving(program: Path, lab: Lab, *flags: str) -> Iterator[int]:
    """Yields the server's process id."""
    command = [str(program), "serve", f"--state={lab.folder}/state", "--listen=127.0.0.1:0", *flags]
    with open(lab.folder / "allot.log", "w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **lab.environment})
    try:
        wait_for("allot", lambda: server.poll() is not None or "Serving" in (lab.folder / "allot.log").read_text())
        if server.poll() is not None:
            sys.exit((lab.folder / "allot.log").read_text())
        yield server.pid
    finally:
        server.terminate()
        server.wait()


def by_clients(jobs: int, submit: Callable[[int], object]) -> None:
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(submit, range(jobs)))
