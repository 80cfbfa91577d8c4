"""The batch script of 'allot submit', run by bash alone."""

import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "src" / "backends" / "slurm" / "run.sh"

# Holds up the process that copies the output, before its first command, as a busy node may.
SLOW_COPIER = r"""
dawdle() { local until=$((${EPOCHREALTIME/[.,]} + 300000)); while ((${EPOCHREALTIME/[.,]} < until)); do :; done; }
set -T
trap 'case $BASH_SUBSHELL:$BASH_COMMAND in 2:trap* | "2:exec cat") echo >"$folder/slow"; dawdle ;; esac' DEBUG
"""


class Script(unittest.TestCase):
    def test_the_output_of_a_command_that_ends_at_once_is_kept(self):
        with tempfile.TemporaryDirectory() as folder:
            head = f"folder={folder} grace=60 on_each_node= output=\n"
            head += "become() { echo last words; exit 3; }" + SLOW_COPIER
            done = subprocess.run(["bash", "-c", head + SCRIPT.read_text()], capture_output=True, text=True)
            self.assertTrue((Path(folder) / "slow").exists())
        self.assertEqual((done.returncode, done.stdout), (3, "last words\n"))


if __name__ == "__main__":
    unittest.main()
