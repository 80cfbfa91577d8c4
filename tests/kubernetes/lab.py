"""A real control plane for the tests and the benchmark, and the objects that they put in it."""

import collections
import http.client
import json
import os
import shutil
import signal
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "tests" / "labs" / "kubernetes"
PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "allot" / "kubernetes"
CHART = ROOT / "packaging" / "helm" / "allot"
GPU = "nvidia.com/gpu"
GROUPS = {
    "jobs": "apis/batch/v1",
    "deployments": "apis/apps/v1",
    "replicasets": "apis/apps/v1",
    "poddisruptionbudgets": "apis/policy/v1",
    "leases": "apis/coordination.k8s.io/v1",
    "csinodes": "apis/storage.k8s.io/v1",
}


def what_is_missing():
    programs = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl", "helm"]
    if missing := [name for name in programs if not (PREFIX / "bin" / name).exists()]:
        return f"there is no {', '.join(missing)}; scripts/setup-kubernetes installs them"
    return None


def eventually(condition, what="", limit=120):
    """Returns the condition's first true value. The limit only ends a test that fails."""
    give_up = time.monotonic() + limit
    while not (value := condition()):
        if time.monotonic() > give_up:
            raise AssertionError(f"this did not come true: {what() if callable(what) else what}")
        time.sleep(0.1)
    return value


class Lab:
    def __init__(self, nodes, gpus, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="allot-k8s-"))
        self.home = self.folder / "lab"
        self._script("up", str(nodes), str(gpus), **settings)
        self.url = (self.home / "url").read_text().strip()
        self._tls = ssl.create_default_context(cafile=self.home / "ca.crt")
        self._headers = {"Authorization": "Bearer " + (self.home / "admin.token").read_text()}
        self._local = threading.local()
        self._api_server = None

    def _script(self, verb, *arguments, **settings):
        environment = {**os.environ, **settings}
        subprocess.run(["bash", SCRIPTS / "k8s-lab.sh", verb, self.home, *arguments], env=environment, check=True,
                       stdout=subprocess.DEVNULL)

    def close(self):
        if self._api_server:
            self._api_server.kill()
            self._api_server.wait()
        self._script("down")
        shutil.rmtree(self.folder)

    def kill_api_server(self):
        """Returns the function that starts it again."""
        pid = int((self.home / "apiserver.pid").read_text())
        command = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[:-1]
        os.kill(pid, signal.SIGKILL)
        self._api_server = None
        log = self.home / "restarted.log"

        def is_ready():
            # It exits if its port is not free: the last one may still be dying, or a client may have drawn that port.
            if self._api_server is None or self._api_server.poll() is not None:
                with open(log, "a") as output:
                    self._api_server = subprocess.Popen(command, cwd=self.home, stdout=output, stderr=output)
                (self.home / "apiserver.pid").write_text(str(self._api_server.pid))
            return self.run("kubectl", "get", "--raw", "/readyz", check=False) == "ok"
        return lambda: eventually(is_ready, lambda: f"the API server is ready: {log.read_text()[-2000:]}")

    def run(self, program, *arguments, text=None, check=True):
        environment = {**os.environ, "KUBECONFIG": str(self.home / "admin.kubeconfig"), "HOME": str(self.folder)}
        done = subprocess.run([PREFIX / "bin" / program, *map(str, arguments)], env=environment, input=text,
                              capture_output=True, text=True)
        if check and done.returncode != 0:
            raise AssertionError(f"{program} {arguments} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def grant_charts_rights(self, release="allot", *flags):
        """Returns a token of the chart's service account."""
        rights = self.run("helm", "template", release, CHART, "--namespace", "default", "--show-only",
                          "templates/rights.yaml", *flags)
        self.run("kubectl", "apply", "--validate=false", "--filename", "-", text=rights)
        return self.token_of(release)

    def token_of(self, account):
        request = {"spec": {"expirationSeconds": 3600}}
        return self.ask("POST", f"{path_of('serviceaccounts', 'default', account)}/token", request)["status"]["token"]

    def kubeconfig(self, name, token, server=None):
        """Its token is in NAME.token, which may be replaced."""
        (self.folder / f"{name}.token").write_text(token)
        path = self.folder / f"{name}.kubeconfig"
        cluster = {"server": server or self.url, "certificate-authority": "lab/ca.crt"}
        path.write_text(json.dumps({
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": name, "user": {"tokenFile": f"{name}.token"}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": name}}]}))
        return path

    def connect(self):
        address = urllib.parse.urlsplit(self.url)
        return http.client.HTTPSConnection(address.hostname, address.port, context=self._tls, timeout=120)

    def ask(self, method, path, body=None):
        """As the administrator. An object that does not exist is None."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        for is_last in (False, True):
            try:
                if not hasattr(self._local, "connection"):
                    self._local.connection = self.connect()
                self._local.connection.request(method, path, None if body is None else json.dumps(body),
                                               {**self._headers, "Content-Type": kind})
                reply = self._local.connection.getresponse()
                text = reply.read()
                break
            except (OSError, http.client.HTTPException):
                self._local.connection.close()
                if is_last:
                    raise
        if reply.status == 404 and method != "POST":
            return None
        if reply.status >= 300:
            raise AssertionError(f"{method} {path}: {text.decode()}")
        return json.loads(text)

    def create(self, kind, space, body):
        return self.ask("POST", path_of(kind, space), body)

    def get(self, kind, space, name):
        return self.ask("GET", path_of(kind, space, name))

    def list(self, kind, space=None):
        return self.ask("GET", path_of(kind, space))["items"]

    def patch(self, kind, space, name, body):
        return self.ask("PATCH", path_of(kind, space, name), body)

    def delete(self, kind, space, name="", **options):
        return self.ask("DELETE", path_of(kind, space, name), {"propagationPolicy": "Background", **options})

    def watch_pods(self, version):
        connection = self.connect()
        try:
            connection.request("GET", f"/api/v1/pods?watch=1&resourceVersion={version}", headers=self._headers)
            yield from map(json.loads, connection.getresponse())
        finally:
            connection.close()


def path_of(kind, space=None, name=""):
    return f"/{GROUPS.get(kind, 'api/v1')}{f'/namespaces/{space}' if space else ''}/{kind}/{name}".rstrip("/")


def template(gpus=1, annotations=None, labels=None, cpu=None, **spec):
    container = {"name": "main", "image": "train", "resources": {"limits": {GPU: gpus} if gpus else {}}}
    if cpu:
        container["resources"]["requests"] = {"cpu": cpu}
    return {"metadata": {"annotations": dict(annotations or {}), "labels": dict(labels or {})},
            "spec": {"schedulerName": "allot", "restartPolicy": "Never", "containers": [container], **spec}}


def pod(name, *arguments, **more):
    body = template(*arguments, **more)
    body["metadata"]["name"] = name
    return body


def job(name, pods, size=1, indexed=False):
    """It survives any number of evictions."""
    ignore = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
    return {"metadata": {"name": name},
            "spec": {"completions": size, "parallelism": size, "template": pods,
                     "podFailurePolicy": {"rules": [ignore]},
                     **({"completionMode": "Indexed", "backoffLimitPerIndex": 0} if indexed else {})}}


def holds_room(one):
    return bool(one["spec"].get("nodeName")) and one["status"].get("phase") not in ("Succeeded", "Failed")


def gpus_of(one):
    return sum(int(part["resources"].get("limits", {}).get(GPU, 0)) for part in one["spec"]["containers"])


class Auditor(threading.Thread):
    """Follows every change to every pod, and notes each node that ever has more GPUs in use than it has."""

    def __init__(self, lab, gpus_per_node):
        super().__init__(daemon=True)
        self.lab, self.capacity = lab, gpus_per_node
        self.overfilled = []
        self.version = 0
        self.start()

    def run(self):
        while True:
            try:
                self._follow()
            except (OSError, http.client.HTTPException, AssertionError, KeyError, ValueError):
                time.sleep(0.2)  # The API server is away, or the watch has expired.

    def _follow(self):
        listing = self.lab.ask("GET", "/api/v1/pods")
        pods = {one["metadata"]["uid"]: one for one in listing["items"]}
        self._check(pods, listing)
        for event in self.lab.watch_pods(self.version):
            one = event["object"]
            pods[one["metadata"]["uid"]] = one
            if event["type"] == "DELETED":
                del pods[one["metadata"]["uid"]]
            self._check(pods, one)

    def _check(self, pods, latest):
        used = collections.Counter()
        for one in filter(holds_room, pods.values()):
            used[one["spec"]["nodeName"]] += gpus_of(one)
        self.overfilled += [f"{node} had {gpus} GPUs in use" for node, gpus in used.items() if gpus > self.capacity]
        self.version = int(latest["metadata"]["resourceVersion"])

    def catch_up(self):
        marker = self.lab.create("pods", "default", pod("marker", 0, schedulerName="nobody"))
        self.lab.delete("pods", "default", "marker")
        eventually(lambda: self.version >= int(marker["metadata"]["resourceVersion"]), "the auditor has seen all")
