"""Which workloads have work to lose, and that nothing but a decision of allot's own evicts them."""

import time

import harness
import proxy
from lab import eventually, job, pod, template

POLICY = """
contract: {min_runtime: 1s, reclaim_after: 1s, grace: 2s, max_loss: 5s}
teams:
  speech: {guarantee: 16}
  vision: {guarantee: 16}
"""
SAVES = {"allot/checkpoints": "true", "allot/resumable": "true"}


def fragile_job(name, pods, size=1, indexed=False, **spec):
    """An eviction counts as a failure."""
    body = job(name, pods, size, indexed)
    body["spec"] |= {"podFailurePolicy": None, "backoffLimitPerIndex": None, **spec}
    return body


class UnsavedWork(harness.LabTest):
    def test_only_what_kubernetes_would_run_again_is_resumable(self):
        server = self.serve(policy=POLICY)
        self.add("vision", pod("bare", 1, SAVES))
        for body in (job("ignores", template(1, SAVES)), fragile_job("six-tries", template(1, SAVES)),
                     fragile_job("one-try", template(1, SAVES), backoffLimit=0),
                     fragile_job("wide", template(1, SAVES), 7, indexed=True),
                     fragile_job("by-index", template(1, SAVES), 2, indexed=True, backoffLimitPerIndex=0)):
            self.lab.create("jobs", "vision", body)
        expected = {"pod/bare": False, "job/ignores": True, "job/six-tries": True, "job/one-try": False,
                    "job/wide": False, "job/by-index": False}
        self.assertEqual({name: server.await_job(f"vision/{name}", "running")["resumable"] for name in expected},
                         expected)

    def test_a_deployments_pod_gives_way_at_any_age_and_a_bare_pod_does_not(self):
        server = self.serve(policy=POLICY)
        self.lab.create("deployments", "vision", {"metadata": {"name": "web"}, "spec": {
            "selector": {"matchLabels": {"app": "web"}},
            "template": template(8, labels={"app": "web"}, restartPolicy="Always")}})
        self.add("vision", *(pod(f"bare-{i}", 8, SAVES) for i in range(3)))
        self.await_bound("vision", count=4)
        time.sleep(6)
        self.add("speech", pod("first", 8), pod("second", 8))
        self.node_of("speech", "first")
        eventually(lambda: server.json("show", "speech/pod/second")["reason"] == "unsaved-work", server.log)
        self.assertEqual(sorted(self.bound("vision")), ["bare-0", "bare-1", "bare-2"])

    def test_a_young_pod_stays_if_its_eviction_would_fail_a_job_with_older_ones(self):
        server = self.serve(policy=POLICY.replace("5s", "1h"))
        self.add("vision", *(pod(f"stays-{i}", 8, {"allot/preemptible": "false"}) for i in range(2)))
        self.lab.create("jobs", "vision", fragile_job("sweep", template(8), 2, backoffLimit=0, parallelism=1))
        self.await_bound("vision", count=3)
        older = min(self.bound("vision", "sweep"))
        time.sleep(2)
        self.lab.patch("jobs", "vision", "sweep", {"spec": {"parallelism": 2}})
        self.await_bound("vision", count=4)
        self.lab.patch("pods", "vision", older, {"metadata": {"labels": {"kept": "yes"}}})
        self.protect("vision", {"kept": "yes"}, 1, minAvailable=1)
        time.sleep(2)

        self.add("speech", pod("owner", 8))
        eventually(lambda: "would fail its Job" in server.log(), server.log)
        self.assertEqual(len(self.bound("vision")), 4)

    def test_a_gang_whose_finished_member_was_deleted_outlives_a_restart_and_a_silent_node(self):
        server = self.serve(policy=POLICY)
        self.lab.create("jobs", "vision", job("gang", template(8), 2, indexed=True))
        (finished, _), (rest, node) = sorted(self.await_bound("vision", count=2).items())
        self.lab.patch("pods", "vision", finished, {"metadata": {"annotations": {"lab/run-seconds": "0"}}})
        eventually(lambda: self.lab.get("jobs", "vision", "gang")["status"].get("succeeded") == 1)
        self.await_event("vision", rest, "so it is protected")
        server.stop()
        self.lab.delete("pods", "vision", finished)
        self.change_node(f"{node}/status", {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}},
                         {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
        server.start()
        time.sleep(36)  # A run that lacks a pod is evicted after 30 seconds.
        self.assertEqual(list(self.bound("vision")), [rest], server.log())
        server.await_job("vision/job/gang", "running", runs=1)

    def test_a_stop_that_cannot_be_carried_out_in_time_is_given_up(self):
        server = self.serve(policy=POLICY.replace("5s", "20s"))
        self.proxy.spoil("POST .*/eviction", proxy.lose_request)
        self.add("speech", pod("owner", 8, schedulingGates=[{"name": "wait"}]))
        self.add_gang("vision", "gang", 4, 8)
        self.await_bound("vision", count=4)
        self.lab.patch("pods", "speech", "owner", {"spec": {"schedulingGates": []}})
        server.await_job("vision/group/gang", "stopping")
        server.await_job("vision/group/gang", "running", runs=1)
        self.assertIn("did not reach the cluster in time", server.log())
        self.assertEqual(len(self.bound("vision")), 4)

    def test_flags_that_need_files_are_refused_with_the_way_that_works(self):
        server = self.serve(policy=POLICY)
        for flag, way in ("--checkpoint-dir", "touch $ALLOT_SAVED"), ("--output", "allot logs"):
            refusal = server.run("submit", "--team", "vision", "--gpus", 1, "--image", "train", flag, "/tmp/x")
            self.assertEqual(refusal.returncode, 2)
            self.assertIn(way, refusal.stderr)

    def test_a_log_that_cannot_be_read_leaves_its_run_protected_and_says_so(self):
        self.proxy.spoil("/log\\?", proxy.answer(403, {"message": "forbidden"}))
        server = self.serve(policy=POLICY)
        self.lab.create("jobs", "vision", job("saver", template(1, {"allot/checkpoint-every": "1m"})))
        eventually(lambda: "cannot read pod" in server.run("logs", "vision/job/saver").stdout, server.log)
        self.assertIsNone(server.json("show", "vision/job/saver")["runs"][0]["last_save"])


if __name__ == "__main__":
    harness.main()
