#!/usr/bin/env python3
"""Binds the same waiting pods with allot and with an unthrottled kube-scheduler, and compares the two.

Each scheduler starts on a new cluster whose pods are all pending. Its rate counts from its first bind to its last, and
its CPU time from its start to its last bind. It needs scripts/setup-kubernetes.
"""

import argparse
import collections
import http.client
import json
import os
import ssl
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "allot" / "kubernetes"
SCRIPTS = ROOT / "tests" / "labs" / "kubernetes"
PODS = "/api/v1/namespaces/default/pods"
GPUS_PER_NODE = 8


@dataclass(frozen=True)
class Measure:
    pods_per_second: float
    cpu_ms_per_pod: float
    seconds: float  # From the scheduler's start.
    peak_megabytes: float


class Cluster:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.address = urllib.parse.urlsplit((home / "url").read_text().strip()).netloc
        self.tls = ssl.create_default_context(cafile=home / "ca.crt")
        self.headers = {"Authorization": "Bearer " + (home / "admin.token").read_text(),
                        "Content-Type": "application/json"}
        self.local = threading.local()

    def open(self, method: str, path: str, body: Any = None) -> http.client.HTTPResponse:
        if not hasattr(self.local, "connection"):
            self.local.connection = http.client.HTTPSConnection(self.address, context=self.tls, timeout=300)
        connection: http.client.HTTPSConnection = self.local.connection
        connection.request(method, path, body and json.dumps(body), self.headers)
        reply = connection.getresponse()
        if reply.status >= 300:
            sys.exit(f"{method} {path}: {reply.read().decode()}")
        return reply

    def fill(self, count: int, scheduler: str) -> str:
        """Returns the version from which to watch the pods."""
        def create(index: int) -> None:
            resources = {"limits": {"nvidia.com/gpu": 1}, "requests": {"cpu": "8", "memory": "64Gi"}}
            spec = {"schedulerName": scheduler, "containers": [{"name": "main", "image": "x", "resources": resources}]}
            self.open("POST", PODS, {"metadata": {"name": f"pod-{index}"}, "spec": spec}).read()

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(create, range(count)))
        return str(json.load(self.open("GET", PODS + "?limit=1"))["metadata"]["resourceVersion"])

    def binds(self, version: str, scheduler: subprocess.Popen[bytes]) -> Iterator[tuple[str, str]]:
        """Each pod's name and node. The API server closes a watch that falls behind."""
        watch = f"{PODS}?watch=1&timeoutSeconds=20&fieldSelector=spec.nodeName!%3D&resourceVersion="
        while scheduler.poll() is None:
            for line in self.open("GET", watch + version):
                pod = json.loads(line)["object"]
                version = pod["metadata"]["resourceVersion"]
                yield pod["metadata"]["name"], pod["spec"]["nodeName"]
        sys.exit("the scheduler has ended: " + (self.home / "scheduler.log").read_text()[-2000:])


@contextmanager
def lab(nodes: int) -> Iterator[Cluster]:
    """With neither controllers nor a kubelet, so that the CPUs are the scheduler's and the API server's."""
    settings = {**os.environ, "K8S_LAB_CONTROLLERS": "0", "K8S_LAB_KUBELET": "0"}
    with tempfile.TemporaryDirectory(prefix="allot-bench-") as folder:
        script, home = ["bash", str(SCRIPTS / "k8s-lab.sh")], Path(folder) / "lab"
        subprocess.run([*script, "up", str(home), str(nodes), str(GPUS_PER_NODE)], env=settings, check=True,
                       stdout=subprocess.DEVNULL)
        try:
            subprocess.run([PREFIX / "bin" / "kubectl", "--kubeconfig", home / "admin.kubeconfig", "--cache-dir",
                            home / "cache", "apply", "--filename", SCRIPTS / "rbac.yaml"], check=True,
                           stdout=subprocess.DEVNULL)
            yield Cluster(home)
        finally:
            subprocess.run([*script, "down", str(home)], env=settings, check=True)


def command_for(name: str, program: Path, home: Path) -> list[str]:
    if name == "allot":
        return [str(program), "serve", "--backend", "kubernetes", "--state", str(home / "state"),
                "--listen", "127.0.0.1:0"]
    return [str(PREFIX / "bin" / name), "--kubeconfig", str(home / f"{name}.kubeconfig"), "--secure-port", "0",
            "--leader-elect=false", "--kube-api-qps", "5000", "--kube-api-burst", "5000"]


def use_of(pid: int) -> tuple[float, float]:
    """The CPU seconds of all its threads, and its peak megabytes."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    nanoseconds = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads)
    peak = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    return nanoseconds / 1e9, int(peak.split()[1]) / 1024


def measure(name: str, options: argparse.Namespace) -> Measure:
    with lab(options.nodes) as cluster:
        version = cluster.fill(options.pods, name if name == "allot" else "default-scheduler")
        environment = {**os.environ, "KUBECONFIG": str(cluster.home / "allot.kubeconfig"),
                       "ALLOT_RUNTIME_DIR": str(cluster.home / "run"), "no_proxy": "127.0.0.1"}
        nodes: dict[str, str] = {}
        times: list[float] = []
        began = time.monotonic()
        with open(cluster.home / "scheduler.log", "w") as log, subprocess.Popen(
                command_for(name, options.program, cluster.home), env=environment, stdout=log, stderr=log) as process:
            try:
                for pod, node in cluster.binds(version, process):
                    nodes[pod] = node
                    times.append(time.monotonic())
                    if len(nodes) == options.pods:
                        break
                cpu_seconds, megabytes = use_of(process.pid)
            finally:
                process.terminate()
    if max(collections.Counter(nodes.values()).values()) > GPUS_PER_NODE:
        sys.exit(f"{name} overfilled a node")
    return Measure((options.pods - 1) / (times[-1] - times[0]), 1000 * cpu_seconds / options.pods, times[-1] - began,
                   megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "allot")
    parser.add_argument("--pods", type=int, default=2000)
    parser.add_argument("--nodes", type=int, default=250)
    parser.add_argument("--repeats", type=int, default=3, help="the schedulers take turns, and the medians count")
    options = parser.parse_args()
    if not 2 <= options.pods <= options.nodes * GPUS_PER_NODE:
        parser.error(f"--pods must be from 2 to {options.nodes * GPUS_PER_NODE}, which is what the nodes hold")

    measures: dict[str, list[Measure]] = {"kube-scheduler": [], "allot": []}
    print(f"{'scheduler':15} {'pods/s':>7} {'CPU ms/pod':>11} {'start to end, s':>16} {'peak MB':>8}")
    for _ in range(options.repeats):
        for name, so_far in measures.items():
            so_far.append(one := measure(name, options))
            print(f"{name:15} {one.pods_per_second:7.0f} {one.cpu_ms_per_pod:11.3f} {one.seconds:16.1f} "
                  f"{one.peak_megabytes:8.0f}", flush=True)
    rate = {name: statistics.median(one.pods_per_second for one in its) for name, its in measures.items()}
    cpu = {name: statistics.median(one.cpu_ms_per_pod for one in its) for name, its in measures.items()}
    print(f"allot binds {rate['allot'] / rate['kube-scheduler']:.2f} times as many pods a second, "
          f"with {cpu['allot'] / cpu['kube-scheduler']:.2f} of the CPU time per pod.")


if __name__ == "__main__":
    main()
