"""What allot does with the workloads of a cluster in which nothing goes wrong."""

import json
import re
import signal
import time

import harness
import proxy
from harness import NODES, POLICY
from lab import CHART, GPU, ROOT, eventually, holds_room, job, pod, template

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NEW_VERSION = {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}}


def terms(key, operator, *values):
    return {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": operator, "values": values}]}]}


def on(node):
    return {"kubernetes.io/hostname": node}


def deployment(name, replicas, gpus):
    pods = template(gpus, labels={"app": name}, restartPolicy="Always")
    return {"metadata": {"name": name},
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pods}}


class Scheduling(harness.LabTest):
    def test_a_pod_runs_in_the_team_of_its_namespace_on_its_own_terms(self):
        server = self.serve(policy=POLICY.replace("vision: {", "sight: {namespaces: [vision], "), direct=True)
        annotations = {"allot/min-runtime": "5m", "allot/class": "batch", "allot/priority": "3", "allot/team": "speech",
                       "lab/run-seconds": "1", "lab/exit-code": "3"}
        self.add("vision", pod("train", 2, annotations, {"allot/team": "speech"}))
        shown = server.await_job("vision/pod/train", "failed")
        self.assertEqual([shown[key] for key in ("team", "gpus", "min_runtime", "class", "priority", "exit_code")],
                         ["sight", 2, 300, "batch", 3, 3])
        self.await_event("vision", "train", "allot/team is ignored")

    def test_a_malformed_annotation_gets_an_event_and_holds_up_no_other(self):
        self.serve()
        self.add("vision", pod("bad", 1, {"allot/min-runtime": "soon"}), pod("typo", 1, {"allot/priorty": "1"}),
                 pod("good"))
        self.node_of("vision", "good")
        self.assertEqual(self.await_event("vision", "bad", "allot/min-runtime: 'soon'")["type"], "Warning")
        self.assertEqual(self.await_reason("vision", "typo", "did you mean 'priority'?")["reason"], "Refused")
        self.assertIn("'soon'", self.lab.run("kubectl", "describe", "pod", "bad", "--namespace", "vision"))
        self.lab.patch("pods", "vision", "bad", {"metadata": {"annotations": {"allot/min-runtime": "1m"}}})
        self.node_of("vision", "bad")

    def test_other_schedulers_pods_and_all_that_a_pod_asks_for_take_room(self):
        self.add("speech", *(pod(f"other-{i}", 7, cpu="100", schedulerName="other", nodeName=NODES[i])
                             for i in range(4)))
        self.serve()
        init = [{"name": "fetch", "image": "fetch", "resources": {"requests": {"cpu": "29"}}}]
        self.add("vision", pod("gpus", 2), pod("init", 1, initContainers=init), pod("fits", 1, cpu="28"))
        self.node_of("vision", "fits")
        for name in ("gpus", "init"):
            self.assertEqual(self.await_reason("vision", name, "job ")["reason"], "Unschedulable")
        free = next(i for i in range(4) if NODES[i] != self.node_of("vision", "fits"))
        self.lab.delete("pods", "speech", f"other-{free}")
        self.assertEqual({self.node_of("vision", name) for name in ("gpus", "init")}, {NODES[free]})

    def test_selectors_affinity_taints_cordons_and_gates_hold(self):
        self.change_node(NODES[0], {"spec": {"unschedulable": True}}, {"spec": {"unschedulable": None}})
        self.change_node(NODES[1], {"spec": {"taints": [{"key": "new", "effect": "NoSchedule"}]}},
                         {"spec": {"taints": None}})
        self.serve()
        away = {"nodeAffinity": {REQUIRED: terms("kubernetes.io/hostname", "NotIn", NODES[2])}}
        self.add("vision", pod("affine", affinity=away), pod("cordoned", nodeSelector=on(NODES[0])),
                 pod("tolerant", nodeSelector=on(NODES[1]), tolerations=[{"key": "new", "operator": "Exists"}]),
                 pod("intolerant", nodeSelector=on(NODES[1])), pod("gated", schedulingGates=[{"name": "data"}]),
                 pod("model", 1, {"allot/gpu-model": "H100"}), pod("no-model", 1, {"allot/gpu-model": "B200"}))
        self.assertEqual([self.node_of("vision", name) for name in ("affine", "tolerant")], [NODES[3], NODES[1]])
        self.node_of("vision", "model")
        self.await_reason("vision", "no-model", "B200")
        self.assertEqual(self.await_reason("vision", "intolerant", "new")["reason"], "Unschedulable")
        self.await_reason("vision", "cordoned", "unschedulable")
        self.await_event("vision", "gated", "scheduling gate data")
        self.lab.patch("pods", "vision", "gated", {"spec": {"schedulingGates": []}})
        self.lab.patch("nodes", None, NODES[0], {"spec": {"unschedulable": None}})
        self.node_of("vision", "gated")
        self.assertEqual(self.node_of("vision", "cordoned"), NODES[0])

    def test_a_constraint_that_is_not_evaluated_is_named_and_that_of_a_running_pod_is_kept(self):
        apart = {"podAntiAffinity": {REQUIRED: [{"labelSelector": {"matchLabels": {"loud": "yes"}},
                                                 "topologyKey": "kubernetes.io/hostname"}]}}
        self.add("vision", *(pod(f"shy-{i}", 0, schedulerName="other", nodeName=NODES[i], affinity=apart)
                             for i in range(3)))
        self.serve()
        rdma = pod("rdma")
        rdma["spec"]["containers"][0]["resources"]["limits"]["rdma/ib"] = 1
        self.add("vision", pod("apart", affinity=apart), rdma, pod("loud", labels={"loud": "yes"}))
        self.await_reason("vision", "apart", "podAntiAffinity")
        self.await_reason("vision", "rdma", "--ignore-resource rdma/ib")
        self.assertEqual(self.node_of("vision", "loud"), NODES[3])

    def test_a_pod_goes_where_its_volume_is(self):
        self.serve()
        self.add("vision", pod("reader", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]))
        self.await_reason("vision", "reader", "the volume claim data to be created")
        size, modes = {"storage": "1Gi"}, ["ReadWriteOnce"]
        self.lab.create("persistentvolumes", None, {"metadata": {"name": "disk"}, "spec": {
            "capacity": size, "accessModes": modes, "local": {"path": "/data"},
            "nodeAffinity": {"required": terms("kubernetes.io/hostname", "In", NODES[2])}}})
        self.lab.create("persistentvolumeclaims", "vision", {"metadata": {"name": "data"}, "spec": {
            "accessModes": modes, "resources": {"requests": size}, "volumeName": "disk"}})
        self.await_reason("vision", "reader", "the volume claim data to be bound")
        self.lab.patch("persistentvolumeclaims", "vision", "data/status", {"status": {"phase": "Bound"}})
        self.assertEqual(self.node_of("vision", "reader"), NODES[2])

    def test_a_node_gets_no_more_volumes_than_it_can_attach(self):
        size, modes = {"storage": "1Gi"}, ["ReadWriteOnce"]
        self.lab.create("csinodes", None, {"metadata": {"name": NODES[1]}, "spec": {"drivers": [
            {"name": "disks.example.com", "nodeID": "one", "allocatable": {"count": 2}}]}})
        self.addCleanup(self.lab.delete, "csinodes", None, NODES[1])
        for name in "abc":
            self.lab.create("persistentvolumes", None, {"metadata": {"name": name}, "spec": {
                "capacity": size, "accessModes": modes, "csi": {"driver": "disks.example.com", "volumeHandle": name},
                "nodeAffinity": {"required": terms("kubernetes.io/hostname", "In", NODES[1])}}})
            self.lab.create("persistentvolumeclaims", "vision", {"metadata": {"name": name}, "spec": {
                "accessModes": modes, "resources": {"requests": size}, "volumeName": name}})
            self.lab.patch("persistentvolumeclaims", "vision", f"{name}/status", {"status": {"phase": "Bound"}})

        def user(name, claim, **more):
            return pod(name, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": claim}}], **more)
        self.add("vision", user("other", "a", schedulerName="default-scheduler", nodeName=NODES[1]))
        self.add("vision", user("one", "b"), user("two", "c"))
        self.serve()
        self.assertEqual(self.node_of("vision", "one"), NODES[1])
        self.await_reason("vision", "two", "limit on attached volumes of disks.example.com")
        self.add("vision", user("sharer", "a"))
        self.assertEqual(self.node_of("vision", "sharer"), NODES[1])
        self.assertEqual(self.bound("vision", "two"), {})
        self.lab.delete("pods", "vision", "one", gracePeriodSeconds=0)
        self.assertEqual(self.node_of("vision", "two"), NODES[1])

    def test_a_gang_starts_whole_or_not_at_all(self):
        server = self.serve()
        group = {"allot/group": "ray", "allot/group-size": "3"}
        self.add("vision", pod("ray-a", 8, labels=group), pod("ray-b", 8, labels=group))
        self.await_reason("vision", "ray-a", "2 of 3 pods are here")
        self.add("vision", pod("ray-head", 0, labels=group, cpu="4"))
        self.await_bound("vision", "ray", 3)
        self.assertEqual(server.await_job("vision/group/ray", "running")["gpus"], 16)

        self.lab.create("jobs", "vision", job("wide", template(8, {"lab/run-seconds": "1"}), 3, indexed=True))
        server.await_job("vision/job/wide", "waiting")
        self.await_reason("vision", self.pods("vision", "wide")[0]["metadata"]["name"], "job ")
        self.assertEqual(self.bound("vision", "wide"), {})
        server.run("cancel", "vision/group/ray")
        self.assertEqual(server.await_job("vision/job/wide", "finished", runs=1)["gpus"], 24)
        self.assertEqual(self.pods("vision", "ray"), [])

    def test_a_group_resumes_without_its_finished_member_and_begins_anew_after_a_cancel(self):
        def add(controller, *names):
            for name in names:
                member = pod(name, 4, {"lab/run-seconds": "0"} if name == "setup" else {},
                             {"allot/group": "gang", "allot/group-size": "3"})
                member["metadata"]["annotations"]["allot/checkpoints"] = "true"
                member["metadata"]["ownerReferences"] = [
                    {"apiVersion": "none/v1", "kind": "Trainer", "name": "t", "uid": controller, "controller": True}]
                self.add("vision", member)
        server = self.serve()
        add("1", "setup", "a", "b")
        eventually(lambda: self.lab.get("pods", "vision", "setup")["status"]["phase"] == "Succeeded")
        self.await_bound("vision", count=2)
        server.run("drill", "vision/group/gang")
        server.await_job("vision/group/gang", "waiting")
        add("1", "c", "d")
        self.await_bound("vision", count=2)
        server.run("cancel", "vision/group/gang")
        server.await_job("vision/group/gang", "cancelled")
        add("1", "e")
        self.await_reason("vision", "e", "delete its Trainer")
        self.lab.delete("pods", "vision", "e")
        add("2", "f", "g", "h")
        self.await_bound("vision", count=3)

    def test_a_guarantee_comes_back_with_the_policys_grace_and_the_replacement_keeps_its_place(self):
        server = self.serve()
        pods = template(8, {"lab/stop-seconds": "2", "allot/checkpoints": "true"})
        self.lab.create("jobs", "vision", job("big", pods, 4, indexed=True))
        first = server.await_job("vision/job/big", "running")
        self.await_bound("vision", "big", 4)
        self.add("speech", pod("owner", 8))
        victim = eventually(lambda: [one for one in self.pods("vision") if "deletionTimestamp" in one["metadata"]])[0]
        self.assertEqual(victim["metadata"]["deletionGracePeriodSeconds"], 7)
        self.node_of("speech", "owner")
        self.assertEqual(self.bound("vision"), {})
        self.await_event("vision", victim["metadata"]["name"], "reclaimed")
        eventually(lambda: victim["metadata"]["name"] not in str(self.pods("vision")))
        server.stop(signal.SIGKILL)
        server.start()

        self.lab.delete("pods", "speech", "owner")
        self.await_bound("vision", "big", 4)
        again = server.await_job("vision/job/big", "running", runs=2)
        self.assertEqual([again["id"], again["submitted"], again["runs"][0]["outcome"]],
                         [first["id"], first["submitted"], "reclaimed"])

    def test_each_pod_of_a_plain_job_is_a_job_as_old_as_that(self):
        server = self.serve()
        body = job("sweep", template(8, {"lab/run-seconds": "1"}), 6)
        body["spec"]["parallelism"] = 5
        body["metadata"]["annotations"] = {"allot/project": "search"}
        self.lab.create("jobs", "vision", body)
        eventually(lambda: self.lab.get("jobs", "vision", "sweep")["status"].get("succeeded") == 6, server.log)
        eventually(lambda: [one["state"] for one in server.json("jobs", "--all")] == ["finished"] * 6,
                   server.log)
        self.assertEqual(len({(one["submitted"], one["project"]) for one in server.json("jobs", "--all")}), 1)
        self.assertEqual(server.json("show", "vision/job/sweep/4")["project"], "search")

    def test_a_budget_that_refuses_leads_to_other_victims_and_splits_no_gang(self):
        server = self.serve()
        spare = {"allot/tier": "best-effort"}
        self.add("vision", pod("plain", 8, spare))  # Of these the oldest is the last choice.
        self.node_of("vision", "plain")
        self.add_gang("vision", "gang", 2, 4, annotations=spare)
        self.add("vision", *(pod(f"kept-{i}", 8, spare, {"kept": "yes"}) for i in range(2)))
        self.await_bound("vision", count=5)
        self.protect("vision", {"kept": "yes"}, 2, minAvailable=2)
        self.protect("vision", {"allot/group": "gang"}, 2, minAvailable=1)
        time.sleep(2)  # A run that has only just begun is not stopped at once, and another would be chosen.
        self.add("speech", pod("owner", 8))
        self.node_of("speech", "owner")
        self.assertEqual(sorted(self.bound("vision")), ["gang-0", "gang-1", "kept-0", "kept-1"])
        self.assertEqual(server.log().count("may not be stopped"), 3, server.log())
        self.assertIn("lets 1 of its 2 pods go", server.log())
        self.assertEqual(server.json("show", "vision/pod/plain")["state"], "stopped")

    def test_a_submitted_image_is_a_job_that_survives_eviction_and_keeps_its_log(self):
        self.proxy.spoil("/log\\?", proxy.answer(200, b"2027-01-01T00:00:00.000000001Z step 1\n"))
        server = self.serve()
        number = server.run("submit", "--team", "vision", "--gpus", 16, "--image", "train:1",
                            "--", "run", "$X").stdout.strip()
        name = min(self.await_bound("vision", count=2))
        container = self.lab.get("pods", "vision", name)["spec"]["containers"][0]
        self.assertEqual([container["image"], container["command"], container["resources"]["limits"]],
                         ["train:1", ["run", "$$X"], {GPU: "8"}])
        eventually(lambda: sorted(server.run("logs", number).stdout.splitlines()) == ["[0] step 1", "[1] step 1"])
        self.assertEqual(server.run("drill", number).returncode, 0)
        server.await_job(number, "waiting")
        server.stop(signal.SIGKILL)
        server.start()
        server.await_job(number, "running", runs=2)
        for name in self.await_bound("vision", count=2):
            body = self.lab.patch("pods", "vision", name, {"metadata": {"annotations": {"lab/run-seconds": "0"}}})
            self.assertEqual(body["metadata"]["annotations"]["run.allot/resumed"], "1")
        self.assertEqual(server.run("wait", number).returncode, 0)
        self.assertEqual(server.run("logs", number).stdout.count("step 1"), 4)
        self.assertEqual(len(self.lab.list("jobs", "vision")), 1)

    def test_cancelling_deletes_the_job_and_a_job_that_cannot_be_made_says_why(self):
        server = self.serve(policy=POLICY + "  nowhere: {}\n")
        self.assertIn("--image", server.run("submit", "--team", "vision", "--gpus", 1, "--", "true").stderr)
        lost = server.run("submit", "--team", "nowhere", "--gpus", 1, "--image", "train").stdout.strip()
        self.assertEqual(server.run("wait", lost).returncode, 126)
        self.assertIn('"nowhere" not found', server.run("logs", lost).stdout)
        limit = {"type": "Container", "defaultRequest": {"ephemeral-storage": "1Gi"}}
        self.lab.create("limitranges", "speech", {"metadata": {"name": "disk"}, "spec": {"limits": [limit]}})
        self.addCleanup(self.lab.delete, "limitranges", "speech")
        changed = server.run("submit", "--team", "speech", "--gpus", 1, "--image", "train").stdout.strip()
        self.assertEqual(server.run("wait", changed).returncode, 126)
        self.assertIn("--ignore-resource ephemeral-storage", server.run("logs", changed).stdout)
        own = server.run("submit", "--team", "vision", "--gpus", 1, "--image", "train").stdout.strip()
        self.lab.create("jobs", "vision", job("theirs", template(1)))
        self.await_bound("vision", count=2)
        for name in (own, "vision/job/theirs"):
            server.run("cancel", name)
        eventually(lambda: not self.lab.list("jobs", "vision") and not self.pods("vision"), server.log)

    def test_a_service_scales_its_deployment_and_rolls_at_a_full_guarantee(self):
        service = "services: {chat: {gpus: 8, replicas: {min: 2, max: 2}, warm_up: 1s, deployment: speech/chat}}"
        self.add("vision", pod("full-a", 8), pod("full-b", 8))
        self.lab.create("deployments", "speech", deployment("chat", 0, 8))
        server = self.serve(policy=POLICY.replace("speech: {", f"speech: {{{service}, "))
        old = self.await_bound("speech", count=2)
        self.lab.patch("deployments", "speech", "chat", NEW_VERSION)

        def has_rolled():
            now = [one["metadata"]["name"] for one in self.pods("speech")]
            return len(now) == 2 and self.bound("speech").keys() == set(now) - old.keys() == set(now)
        eventually(has_rolled, server.log)
        self.assertEqual(sorted(self.bound("vision")), ["full-a", "full-b"])

    def test_a_plain_deployment_rolls_at_a_full_guarantee(self):
        server = self.serve()
        self.add("vision", pod("full-a", 8), pod("full-b", 8))
        self.lab.create("deployments", "speech", deployment("web", 2, 8))
        old = self.await_bound("speech", count=2)
        self.lab.patch("deployments", "speech", "web", NEW_VERSION)
        eventually(lambda: len(self.bound("speech").keys() - old.keys()) == 2, server.log)

    def test_the_least_rights_schedule_pods_and_what_needs_more_says_so(self):
        server = self.serve(token=self.least_token(), direct=True)
        self.lab.create("jobs", "vision", job("wide", template(8), 3, indexed=True))
        self.add("vision", pod("reader", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]))
        self.await_bound("vision", "wide", 3)
        self.assertEqual(server.json("show", "vision/job/wide")["gpus"], 24)
        self.await_reason("vision", "reader", "persistentvolumeclaims")
        self.assertIn("may not see Jobs", server.run("submit", "--team", "vision", "--gpus", 1, "--image", "x").stderr)
        first = min(self.bound("vision"))
        self.lab.patch("pods", "vision", first, {"metadata": {"annotations": {"lab/stop-seconds": "6"}}})
        self.add("speech", pod("a", 8), pod("b", 8))
        self.await_bound("speech", count=2)
        self.lab.delete("pods", "speech")
        self.await_bound("vision", "wide", 3)
        self.assertEqual(server.await_job("vision/job/wide", "running", runs=2)["gpus"], 24)

    def test_an_observer_keeps_accounts_and_changes_nothing(self):
        self.add("vision", *(pod(f"theirs-{i}", 8, schedulerName="other", nodeName=NODES[i]) for i in range(4)))
        self.add("speech", pod("owner", 8))
        server = self.serve("--observe", token=self.lab.grant_charts_rights("observer", "--set", "observe=true"))
        eventually(lambda: [wish["action"] for wish in server.json("backend")["would"]] == ["stop"], server.log)
        self.assertEqual({team["team"]: team["held"] for team in server.json("teams")},
                         {"speech": 0, "vision": 32})
        server.stop()
        self.lab.patch("pods", "vision", "theirs-0", {"metadata": {"annotations": {"lab/run-seconds": "0"}}})
        eventually(lambda: not holds_room(self.lab.get("pods", "vision", "theirs-0")))
        server.start()
        server.await_job("vision/pod/theirs-0", "finished", runs=1)
        server.await_job("vision/pod/theirs-1", "running", runs=1)
        self.assertEqual([one for one in self.proxy.requests if not one.startswith("GET") or "lease" in one], [])

    def test_the_doctor_checks_the_connection_and_the_rights(self):
        server = self.serve()

        def complaints():
            findings = json.loads(server.run("doctor", "--json").stdout)["findings"]
            return [(one["verdict"], one["text"]) for one in findings
                    if one["check"] == "kubernetes" and one["verdict"] != "ok"]
        self.assertEqual(complaints(), [])
        server.environment["KUBECONFIG"] = str(self.lab.kubeconfig("least", self.least_token()))
        self.assertIn(("warning", "allot may not see volumes"), complaints())
        server.environment["KUBECONFIG"] = str(self.lab.kubeconfig("stranger", "no-token"))
        self.assertEqual([verdict for verdict, _ in complaints()], ["broken"])

    def test_a_pod_whose_gpus_are_idle_is_ended(self):
        def line(gpu, name, busy):
            return f'DCGM_FI_DEV_GPU_UTIL{{UUID="GPU-{gpu}",namespace="vision",pod="{name}"}} {busy}\n'
        self.proxy.spoil("GET /metrics", proxy.answer(200, (line(0, "idle", 0) + line(1, "busy", 80)).encode()))
        exporter = pod("exporter", 0, schedulerName="other", nodeName=NODES[0])
        exporter["spec"]["containers"][0]["ports"] = [{"containerPort": self.proxy.server_port}]
        exporter["metadata"]["ownerReferences"] = [
            {"apiVersion": "none/v1", "kind": "DaemonSet", "name": "dcgm", "uid": "1", "controller": True}]
        self.add("default", exporter)
        self.lab.patch("pods", "default", "exporter/status", {"status": {"podIP": "127.0.0.1"}})
        server = self.serve("--dcgm-daemonset", "default/dcgm",
                            policy=POLICY + "classes: {training: {idle_timeout: 3s}}")
        self.add("vision", *(pod(name, nodeSelector=on(NODES[0])) for name in ("idle", "busy")))
        self.assertEqual(server.await_job("vision/pod/idle", "stopped")["runs"][0]["outcome"], "idle")
        self.assertEqual(list(self.bound("vision")), ["busy"])

    def test_the_guide_leads_to_two_teams_that_borrow(self):
        guide = (ROOT / "docs/guides/use-kubernetes.md").read_text()
        policy, sweep, rule = re.findall("```yaml\n(.*?)```", guide, re.S)
        server = self.serve(policy=policy.replace("1m", "1s"), direct=True)
        self.lab.run("kubectl", "apply", "--filename=-", text=sweep)
        self.await_bound("vision", count=4)
        submitted = server.run("submit", "--team", "speech", "--gpus", 16, "--image", "busybox", "--", "sleep", "1d")
        self.assertEqual(submitted.stdout, "5\n")
        self.await_bound("speech", count=2)
        self.assertEqual(len(self.bound("vision")), 2)
        server.run("cancel", 5)
        self.await_bound("vision", count=4)
        self.assertEqual(len(server.json("jobs", "--all")), 5)

        def is_admitted(one):
            return self.lab.run("kubectl", "create", "--dry-run=server", "--filename=-", check=False,
                                text=json.dumps({"apiVersion": "v1", "kind": "Pod", **one})) != ""
        self.lab.run("kubectl", "apply", "--filename=-", text=rule)
        self.addCleanup(eventually, lambda: is_admitted(pod("x", schedulerName="other")))
        self.addCleanup(self.lab.run, "kubectl", "delete", "--filename=-", text=rule)
        eventually(lambda: not is_admitted(pod("x", schedulerName="other")))
        self.assertFalse(is_admitted(pod("x", nodeName=NODES[0])))
        self.assertTrue(is_admitted(pod("x")) and is_admitted(pod("x", 0, schedulerName="other")))

    def test_the_chart_is_sound_and_its_policy_is_applied_when_it_changes(self):
        self.lab.run("helm", "lint", "--strict", CHART)
        values = self.lab.folder / "policy.yaml"
        values.write_text(POLICY)
        for flags in ([], ["--set", "observe=true,service.enabled=true"],
                      ["--set", "teamNamespaces={speech,vision},service.enabled=true,service.tlsSecret=tls",
                       "--set-file", f"policy={values}"]):
            rendered = self.lab.run("helm", "template", "trial", CHART, "--namespace", "default", *flags)
            accepted = self.lab.run("kubectl", "create", "--dry-run=server", "--output=json", "--filename=-",
                                    text=rendered)
        objects = {one["kind"]: one for one in json.loads("[" + accepted.replace("\n}\n{", "\n},{") + "]")}
        self.assertIn("--watch-policy", objects["Deployment"]["spec"]["template"]["spec"]["containers"][0]["args"])

        policy = objects["ConfigMap"]["data"]["policy.yaml"]
        server = self.serve("--watch-policy", policy=policy.replace("vision", "sight"))
        self.add("vision", pod("early"))
        self.await_reason("vision", "early", "belongs to no team")
        server.policy.write_text(policy)
        self.node_of("vision", "early")


if __name__ == "__main__":
    harness.main()
