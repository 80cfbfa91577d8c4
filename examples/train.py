#!/usr/bin/env python3
"""A training loop that survives being stopped: it saves a checkpoint on SIGTERM, and goes on from it when resumed.

    allot submit --team research --gpus 1 --checkpoints -- examples/train.py

The model is a line fitted by gradient descent, so that nothing needs installing. Keep the shape of main(), and replace
State and train_step() with your own.
"""

import argparse
import json
import os
import signal
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from types import FrameType


@dataclass
class State:
    step: int = 0
    weight: float = 0.0


class StopRequest:
    """The handler only takes note, so that a checkpoint never holds half a step."""

    def __init__(self) -> None:
        self.made = False
        signal.signal(signal.SIGTERM, self._note)

    def _note(self, _number: int, _frame: FrameType | None) -> None:
        self.made = True


def train_step(state: State, seconds: float) -> None:
    x = 1 + state.step % 5
    state.weight -= 0.01 * x * (state.weight * x - 3 * x)
    state.step += 1
    time.sleep(seconds)


def save(state: State, path: Path) -> None:
    """Writes beside the checkpoint and renames, so that a SIGKILL in the middle leaves the previous one."""
    draft = path.with_name(path.name + ".partial")
    with draft.open("w") as file:
        json.dump(asdict(state), file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    # Only now is it a save. Without --checkpoints, these reports are all that allot knows of the job's saves.
    if "ALLOT_SAVED" in os.environ:
        Path(os.environ["ALLOT_SAVED"]).touch()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--step-seconds", type=float, default=0.1)
    parser.add_argument("--checkpoint", type=Path, default=f"checkpoint-{os.environ.get('ALLOT_JOB_ID', 'local')}.json")
    return parser.parse_args()


def main() -> None:
    stop = StopRequest()
    options = parse_options()
    state = State(**json.loads(options.checkpoint.read_text())) if options.checkpoint.exists() else State()
    print(f"run {os.environ.get('ALLOT_RUN_NUMBER', 1)} starts at step {state.step}", flush=True)

    while state.step < options.steps and not stop.made:
        train_step(state, options.step_seconds)
        if state.step % 100 == 0:  # A node that fails sends no signal.
            save(state, options.checkpoint)
    save(state, options.checkpoint)

    if state.step < options.steps:
        print(f"told to stop; saved step {state.step}")
        return
    # A run that was told to stop is resumed whatever its exit status, unless it says that the work is done.
    if "ALLOT_DONE" in os.environ:
        Path(os.environ["ALLOT_DONE"]).touch()
    print(f"finished step {state.step} with weight {state.weight:.3f}")


if __name__ == "__main__":
    main()
