"""The server and the simulator, given the same jobs, give the same report."""

import csv
import json
import os
import random
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ALLOT = os.environ["ALLOT_PROGRAM"]
REHEARSE = os.environ["ALLOT_DEMO_SERVER"]
BEGINS = 1_800_000_000
UNTIL = BEGINS + 30 * 3600

CLUSTER = "nodes: [{name: n, count: 3, gpus: 8, model: H100, gpu_memory: 80GiB}]"
POLICY = """
timezone: Europe/Berlin
express: {}
teams:
  research:
    teams:
      nlp: {guarantee: [{gpus: 8, hours: "08:00-20:00"}, {gpus: 4}]}
      vision: {guarantee: 4, share: 2}
  product: {guarantee: 8, limit: 16}
  students: {budget: {gpu_hours: 40, per: day}}
"""


def write_jobs(path: Path) -> None:
    """No two come at one instant: the simulator would decide on them together, and the server on each."""
    draw = random.Random(1)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "team", "user", "project", "submit", "gpus", "duration", "min_runtime", "tier",
                       "deadline", "checkpoints"])
        for number in range(1, 121):
            submit = BEGINS + (number - 1) * 860.001
            rows.writerow([number, draw.choice(["research/nlp", "research/vision", "product", "students"]),
                           draw.choice(["ada", "lin", "max"]), draw.choice(["", "one", "two"]), f"{submit:.3f}",
                           draw.choice([1, 2, 4, 8, 16]), draw.randrange(300, 9000), draw.choice(["10m", "1h", "2h"]),
                           draw.choice(["normal"] * 5 + ["best-effort"]), draw.choice(["", int(submit) + 9000]),
                           "false" if number % 3 == 1 else "true"])


class Parity(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (folder / "cluster.yaml").write_text(CLUSTER)
        (folder / "policy.yaml").write_text(POLICY)
        write_jobs(folder / "jobs.csv")
        # A server cannot tell a restart from work, and its report takes a stop to need the whole grace.
        cls.replay = ["--cluster", folder / "cluster.yaml", "--policy", folder / "policy.yaml",
                      "--jobs", folder / "jobs.csv", "--until", str(UNTIL),
                      "--restart-cost", "0s", "--stop-cost", "2m"]
        server = subprocess.Popen([REHEARSE, *cls.replay, "--state", folder / "state"], stderr=subprocess.DEVNULL)
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup(server.terminate)
        while not (folder / "state/url").exists():
            if server.poll() is not None:
                raise RuntimeError(f"the rehearsal exited with status {server.returncode}")
            time.sleep(0.05)
        cls.environment = os.environ | {"ALLOT_URL": (folder / "state/url").read_text().strip(),
                                        "ALLOT_TOKEN": (folder / "state/admin.token").read_text().strip()}

    def allot(self, *words: object) -> dict:
        return json.loads(subprocess.check_output([ALLOT, *words, "--json"], env=self.environment))

    def test_reports(self) -> None:
        self.maxDiff = None
        for by in ["team", "user", "class", "pool", "project", "size"]:
            with self.subTest(by):
                live = self.allot("report", "--by", by)
                self.assertEqual(live, self.allot("report", "--by", by, *self.replay))
                for figure in ["stops", "borrowed", "lent", "deadlines", "lost"] if by == "team" else ["stops"]:
                    self.assertGreater(live["total"][figure], 0, figure)


if __name__ == "__main__":
    unittest.main()
