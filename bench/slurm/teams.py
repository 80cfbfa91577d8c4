"""A small cluster that two teams share, under allot or under Slurm's fair-share."""

import getpass
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from lab import LABS, Lab, run, scratch_lab, serving, slurm_in, wait_for

ACCOUNTING_LAB = LABS / "accounting-lab.sh"

NODES, GPUS_PER_NODE = 2, 4
SHARES = {"train": 3, "sweep": 1}

# Slurm reacts as fast as it can be made to, and counts only GPUs as use.
QUICK = "SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1\nMaxJobCount=100000\n"
FAIR_SHARE = """PriorityType=priority/multifactor
PriorityWeightFairshare=100000
PriorityCalcPeriod=1
PartitionName=weighed Nodes=ALL Default=YES TRESBillingWeights=CPU=0,GRES/gpu=1
"""


@contextmanager
def slurm_lab(port: int, hook: str = "") -> Iterator[Lab]:
    """With allot's hook, or else with Slurm's fair-share."""
    with scratch_lab() as lab, ExitStack() as stack:
        settings = {"LAB_CONF": QUICK}
        if not hook:
            settings["LAB_CONF"] += run(ACCOUNTING_LAB, "up", lab.folder / "db", port) + FAIR_SHARE
            stack.callback(run, ACCOUNTING_LAB, "down", lab.folder / "db")
        else:
            (lab.folder / "hook.lua").write_text(hook)
            settings["LAB_LUA"] = str(lab.folder / "hook.lua")
        stack.enter_context(slurm_in(lab, port + 1, NODES, GPUS_PER_NODE, **settings))
        if not hook:
            wait_for("slurmdbd", lambda: lab.run("sacctmgr", "-nP", "show", "cluster"))
            for team, share in SHARES.items():
                lab.run("sacctmgr", "-i", "add", "account", team, f"fairshare={share}")
                lab.run("sacctmgr", "-i", "add", "user", getpass.getuser(), f"account={team}")
            wait_for("the shares", lambda: all(team in lab.run("sshare", "-nPU") for team in SHARES))
        yield lab


def allot_server(program: Path, lab: Lab, window: str = "7d") -> AbstractContextManager[int]:
    policy = lab.folder / "policy.yaml"
    teams = {team: {"share": share} for team, share in SHARES.items()}
    policy.write_text(json.dumps({"fair_share": {"window": window}, "teams": teams}))
    return serving(program, lab, "--backend=slurm", f"--policy={policy}")
