#!/usr/bin/env python3
"""Kubelet stand-in for every node: fake_kubelet.py URL CA_FILE TOKEN_FILE.

Runs nothing and admits everything. Bound pods become Running. Pod annotations:
  lab/run-seconds   finish this long after starting (default: never)
  lab/exit-code     0 (default) ends as Succeeded, anything else as Failed
  lab/stop-seconds  time to stop once deleted (default 0, at most the grace period)
  lab/stop-code     its exit code then (default 143)
"""

import http.client
import json
import math
import ssl
import sys
import threading
import time
import urllib.parse

url = urllib.parse.urlsplit(sys.argv[1])
tls = ssl.create_default_context(cafile=sys.argv[2])
auth = {"Authorization": "Bearer " + open(sys.argv[3]).read().strip()}
PODS = "/api/v1/pods?fieldSelector=spec.nodeName!%3D"
ERRORS = (OSError, http.client.HTTPException, ValueError)
pods = {}   # uid -> bound pod, kept by follow()
since = {}  # (uid, "run" or "stop") -> when that began


def connect():
    return http.client.HTTPSConnection(url.hostname, url.port, context=tls, timeout=330)


def call(conn, method, path, body=None):
    kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
    conn.request(method, path, body and json.dumps(body), {**auth, "Content-Type": kind})
    reply = conn.getresponse()
    if reply.status >= 300 and reply.status not in (404, 409):  # those two: the pod moved on
        raise ValueError(f"{method} {path}: {reply.read()[:300]}")
    return reply


def follow():
    """List, then watch; list again whenever the watch ends."""
    global pods
    while True:
        conn = connect()
        try:
            listed = json.load(call(conn, "GET", PODS))
            pods = {p["metadata"]["uid"]: p for p in listed["items"]}
            print("synced", len(pods), flush=True)
            version = listed["metadata"]["resourceVersion"]
            for line in call(conn, "GET", f"{PODS}&watch=1&timeoutSeconds=300&resourceVersion={version}"):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    break
                uid = event["object"]["metadata"]["uid"]
                if event["type"] == "DELETED":
                    pods.pop(uid, None)
                else:
                    pods[uid] = event["object"]
        except ERRORS as error:
            print("watch:", error, flush=True)
        conn.close()
        time.sleep(0.5)


def number(pod, key, default):
    try:
        value = float(pod["metadata"]["annotations"]["lab/" + key])
    except (KeyError, ValueError):
        return default
    return value if math.isfinite(value) else default


def status(pod, exit_code=None):
    running, now = exit_code is None, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    state = {"running": {"startedAt": now}} if running else {"terminated": {"exitCode": exit_code, "finishedAt": now}}
    return {"phase": "Running" if running else "Failed" if exit_code else "Succeeded",
            "startTime": pod["status"].get("startTime", now),
            "conditions": [{"type": "Ready", "status": str(running), "lastTransitionTime": now}],  # PDBs count these
            "containerStatuses": [{"name": c["name"], "image": c["image"], "ready": running, "state": state}
                                  for c in pod["spec"]["containers"]]}


def step(conn, pod):
    """Makes the pod's next move if it is due; says whether it did."""
    meta, phase = pod["metadata"], pod["status"]["phase"]
    path = f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
    grace = meta.get("deletionGracePeriodSeconds")

    def elapsed(what):
        return time.monotonic() - since.setdefault((meta["uid"], what), time.monotonic())

    def report(exit_code=None):
        body = {"metadata": {"resourceVersion": meta["resourceVersion"]}, "status": status(pod, exit_code)}
        return call(conn, "PATCH", path + "/status", body).read()

    if phase in ("Succeeded", "Failed"):  # like the real one: a terminal phase first, then the deletion
        at_once = {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}}
        return grace and call(conn, "DELETE", path, at_once).read()
    if grace is not None:
        has_stopped = elapsed("stop") >= min(grace, number(pod, "stop-seconds", 0))
        return has_stopped and report(int(number(pod, "stop-code", 143)))
    if phase == "Pending":
        return report()
    return elapsed("run") >= number(pod, "run-seconds", math.inf) and report(int(number(pod, "exit-code", 0)))


threading.Thread(target=follow, daemon=True).start()
conn, acted = connect(), {}  # acted: uid -> the resourceVersion already dealt with
while True:
    current = pods.copy()
    for uid, pod in current.items():
        version = pod["metadata"]["resourceVersion"]
        try:
            if acted.get(uid) != version and step(conn, pod):
                acted[uid] = version
        except ERRORS as error:
            print("pod:", error, flush=True)
            conn.close()  # reopens on the next request
    acted = {uid: v for uid, v in acted.items() if uid in current}
    since = {key: t for key, t in since.items() if key[0] in current}
    time.sleep(0.1)
