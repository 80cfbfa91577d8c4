"""Follows docs/tutorial.md in a scratch folder, as a reader would. ALLOT_PROGRAM is the program.

In a `console` block, each line that begins with "$ " is run, all in one shell. It must succeed and print the lines
below it, spacing aside. There, `...` stands for any text, or on a line of its own for any lines. `<name>` stands for
one word, which must be the same throughout that output. A block below the line `<!-- file: NAME -->` is saved under
that name. An `sh` block builds the program, and is not run.
"""

import contextlib
import json
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/tutorial.md"
PATIENCE = 120  # Seconds for one step, which only a wrong page or a very busy machine comes near.
# These change nothing, so they are repeated until the server has come as far as the page says.
LOOKS = re.compile(r"allot (teams|why|logs|jobs|show)\b")
BLOCK = re.compile(r"^(?:<!-- file: (?P<file>\S+) -->\n)?```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S)


def steps_of(page):
    """Each command, with the output that the page shows for it."""
    for block in BLOCK.finditer(page):
        if block["file"]:
            yield f"printf %s {shlex.quote(block['text'])} >{block['file']}", ""
        elif block["language"] == "console" and block["text"].startswith("$ "):
            for step in re.split(r"^\$ ", block["text"], flags=re.M)[1:]:
                yield tuple(step.split("\n", 1))
        elif block["language"] != "sh":
            raise ValueError(f"this block is neither a file nor commands:\n{block[0]}")


def lines_of(text):
    return [" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip()]


def matches(shown, printed):
    named = set()

    def pattern_of(piece):
        if piece == "...":
            return ".*"
        if not re.fullmatch(r"<\w+>", piece):
            return re.escape(piece)
        if piece in named:
            return f"(?P={piece[1:-1]})"
        named.add(piece)
        return rf"(?P{piece}\S+)"

    pattern = "".join(r"(?:.*\n)*" if line == "...\n" else "".join(map(pattern_of, re.split(r"(\.\.\.|<\w+>)", line)))
                      for line in lines_of(shown))
    return re.fullmatch(pattern, "".join(lines_of(printed))) is not None


class Terminal:
    """A shell in a stand-in for a built clone, with a home of its own and no way to any server but its own."""

    def __init__(self, scratch):
        self.scratch = scratch
        self.program = scratch / "clone/build/allot"
        self.program.parent.mkdir(parents=True)
        self.program.symlink_to(Path(os.environ["ALLOT_PROGRAM"]).resolve())
        shutil.copytree(ROOT / "examples", scratch / "clone/examples")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("ALLOT_")}
        self.environment |= {"HOME": str(scratch), "ALLOT_RUNTIME_DIR": str(scratch / "run")}
        self.shell = subprocess.Popen(["bash"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                      cwd=scratch / "clone", env=self.environment, start_new_session=True)

    def run(self, command):
        """Its status, and its standard output followed by its standard error."""
        print(f"{{ {command}\n}} </dev/null >~/stdout 2>~/stderr; echo $?", file=self.shell.stdin, flush=True)
        if not select.select([self.shell.stdout], [], [], PATIENCE)[0]:
            raise TimeoutError(f"this did not end: {command}")
        status = int(self.shell.stdout.readline())
        return status, (self.scratch / "stdout").read_text() + (self.scratch / "stderr").read_text()

    def close(self):
        """Jobs outlive their server, so any that a failed step has left are cancelled first."""
        for token in self.scratch.glob("*/*/admin.token"):
            with contextlib.suppress(FileNotFoundError, subprocess.SubprocessError):
                self.cancel_jobs({"ALLOT_URL": token.with_name("url").read_text().strip(),
                                  "ALLOT_TOKEN": token.read_text().strip()})
        os.killpg(self.shell.pid, signal.SIGTERM)
        self.shell.communicate()

    def cancel_jobs(self, server):
        def allot(*words, check=False):
            return subprocess.run([self.program, *words], env=self.environment | server, capture_output=True,
                                  timeout=PATIENCE, check=check).stdout

        for job in json.loads(allot("jobs", "--json", check=True)):
            allot("cancel", str(job["id"]))
            allot("wait", str(job["id"]))


class Tutorial(unittest.TestCase):
    def test_each_command_prints_what_the_page_shows(self):
        steps = list(steps_of(PAGE.read_text()))
        self.assertTrue(any(command.startswith("allot serve") for command, _ in steps))
        with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Terminal(Path(scratch))) as terminal:
            for command, shown in steps:
                self.follow(terminal, command, shown)
            self.assertEqual(terminal.run("command -v allot"), (0, f"{terminal.program}\n"))

    def follow(self, terminal, command, shown):
        deadline = time.monotonic() + PATIENCE
        while True:
            status, printed = terminal.run(command)
            if status == 0 and matches(shown, printed):
                return
            if not LOOKS.match(command) or time.monotonic() > deadline:
                self.fail(f"$ {command}\nThe page shows:\n{shown}It exited with {status}, and printed:\n{printed}")
            time.sleep(0.2)

    def test_only_marked_text_may_differ(self):
        shown = "saved <N>\n...\nresumed ... at <N>\n"
        self.assertTrue(matches(shown, "saved  7\nany\nlines\nresumed after 3s at 7\n"))
        self.assertFalse(matches(shown, "saved 7\nresumed after 3s at 0\n"))
        self.assertFalse(matches(shown, "lost 7\nresumed after 3s at 7\n"))
        self.assertFalse(matches(shown, "saved 7\nresumed after 3s at 7\nand more\n"))
        self.assertFalse(matches("", "a warning\n"))


if __name__ == "__main__":
    unittest.main()
