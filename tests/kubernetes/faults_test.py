"""Whatever goes wrong, no node is overfilled and no gang is left in part."""

import signal
import time

import harness
import proxy
from harness import NODES
from lab import eventually, job, path_of, pod, template

BIND = "POST .*/binding"
EVICT = "POST .*/eviction"
WATCH_PODS = "GET /api/v1/pods\\?watch"
FORBID = proxy.answer(403, {"message": "admission webhook denied the request"})


class Faults(harness.LabTest):
    def lists_of_pods(self):
        return sum(request.startswith("GET /api/v1/pods?limit") for request in self.proxy.requests)

    def test_a_lost_watch_is_resumed_and_nothing_is_bound_meanwhile(self):
        server = self.serve()
        self.add("vision", pod("late", 8, schedulingGates=[{"name": "wait"}]))
        server.await_job("vision/pod/late", "waiting")
        self.proxy.spoil(WATCH_PODS, proxy.lose_request)
        self.proxy.cut_watches()
        eventually(lambda: server.json("backend")["trouble"], "it has noticed")
        self.add("speech", *(pod(f"other-{i}", 8, schedulerName="other", nodeName=NODES[i]) for i in range(3)))
        self.lab.patch("pods", "vision", "late", {"spec": {"schedulingGates": []}})
        self.proxy.heal()
        self.assertEqual(self.node_of("vision", "late"), NODES[3])
        self.assertEqual(self.lists_of_pods(), 1)

    def test_after_a_410_it_lists_again_and_finds_what_it_missed(self):
        server = self.serve()
        self.add_gang("vision", "old", 4, 8)
        self.await_bound("vision", count=4)
        self.proxy.mute_watches()
        self.lab.delete("pods", "vision", gracePeriodSeconds=0)
        self.add("speech", pod("other", 8, schedulerName="other", nodeName=NODES[0]))
        self.add_gang("vision", "new", 3, 8)
        self.proxy.spoil(WATCH_PODS, proxy.expire, times=1)
        self.proxy.cut_watches()
        self.assertEqual(sorted(self.await_bound("vision", "new", 3).values()), NODES[1:])
        server.await_job("vision/group/old", "cancelled")
        self.assertEqual(self.lists_of_pods(), 2)

    def test_a_restore_leaves_pods_running_and_holds_allots_own_jobs(self):
        server = self.serve()
        self.add("vision", pod("stays", 8))
        own = server.run("submit", "--team", "speech", "--gpus", 1, "--image", "train",
                         "--resumable=false").stdout.strip()
        self.await_bound("speech", count=1)
        self.node_of("vision", "stays")
        self.assertEqual(server.run("backup", server.folder / "backup").returncode, 0)
        server.run("cancel", own)
        server.await_job(own, "cancelled")
        server.stop()
        (server.folder / "state").rename(server.folder / "old-state")
        self.assertEqual(server.run("restore", server.folder / "backup", "--state", server.folder / "state").stderr, "")
        server.start()
        held = server.await_job(own, "waiting")
        self.assertEqual([held["reason"], [run["outcome"] for run in held["runs"]]], ["on-hold", ["node-failed"]])
        self.add("vision", pod("later", 8))
        self.node_of("vision", "later")
        server.await_job("vision/pod/stays", "running", runs=1)
        self.lab.patch("pods", "vision", "stays", {"metadata": {"annotations": {"lab/run-seconds": "0"}}})
        server.await_job("vision/pod/stays", "finished", runs=1)

    def test_429s_only_delay_it(self):
        rules = [self.proxy.spoil(pattern, proxy.throttle, times=2, after=after)
                 for pattern, after in (("GET /api/v1/pods", 0), (BIND, 1), (EVICT, 0))]
        server = self.serve()
        self.add_gang("vision", "gang", 4, 8)
        self.await_bound("vision", count=4)
        self.add("speech", pod("owner", 8))
        self.node_of("speech", "owner")
        self.assertEqual(self.bound("vision"), {})
        self.assertEqual([rule["hits"] for rule in rules], [2, 2, 2])
        self.assertNotIn("may not be stopped", server.log())

    def test_a_bind_whose_reply_or_request_is_lost_happens_once(self):
        rules = [self.proxy.spoil(BIND, action, times=4) for action in (proxy.lose_reply, proxy.lose_request)]
        server = self.serve()
        self.add_gang("vision", "gang", 4, 4)
        self.add("speech", *(pod(f"one-{i}", 4) for i in range(5)))
        self.await_bound("vision", count=4)
        self.await_bound("speech", count=4)
        self.assertEqual([rule["hits"] for rule in rules], [4, 4])
        server.await_job("vision/group/gang", "running", runs=1)
        for name in self.bound("speech"):
            server.await_job(f"speech/pod/{name}", "running", runs=1)

    def test_a_sigkill_in_the_middle_of_a_gang_is_followed_by_the_rest_of_it(self):
        self.proxy.spoil(BIND, proxy.lose_request, after=2)
        server = self.serve()
        self.add_gang("vision", "gang", 4, 8)
        self.await_bound("vision", count=2)
        server.stop(signal.SIGKILL)
        self.add("vision", pod("next", 8))
        self.proxy.heal()
        server.start()
        self.await_bound("vision", "gang", 4)
        server.await_job("vision/group/gang", "running", runs=1)
        self.await_reason("vision", "next", "job ")

    def test_a_sigkill_in_the_middle_of_an_eviction_is_followed_by_the_rest_of_it(self):
        server = self.serve()
        self.add_gang("vision", "gang", 4, 8)
        self.await_bound("vision", count=4)
        self.proxy.spoil(EVICT, proxy.lose_request, after=4 + 2)  # The first four are dry runs.
        self.add("speech", pod("owner", 8))
        self.await_bound("vision", count=2)
        server.stop(signal.SIGKILL)
        self.proxy.heal()
        server.start()
        self.await_bound("vision", count=0)
        self.node_of("speech", "owner")
        server.await_job("speech/pod/owner", "running", runs=1)

    def test_a_gang_that_cannot_be_completed_is_evicted_and_one_that_can_is_mended(self):
        server = self.serve()
        self.lab.create("jobs", "speech", job("fixed", template(4), 2, indexed=True))
        lost = min(self.await_bound("speech", count=2))
        self.proxy.spoil("POST .*/stuck-0/binding", FORBID)
        self.proxy.spoil("POST .*/alone/binding", FORBID)
        self.proxy.spoil("POST .*/killed-0/binding", proxy.lose_request)
        self.add("vision", pod("alone"))
        self.await_reason("vision", "alone", "webhook denied")
        for name in ("stuck", "killed"):
            self.add_gang("vision", name, 2, 4)
        self.await_bound("vision", count=2)
        server.stop(signal.SIGKILL)
        self.lab.delete("pods", "vision", "killed-0")
        self.lab.ask("POST", path_of("pods", "speech", lost) + "/eviction",
                     {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": lost}})
        server.start()
        self.await_bound("vision", count=0)
        self.await_event("vision", "stuck-1", "has lacked a pod or a node for 30s")
        self.assertNotIn(lost, self.await_bound("speech", count=2))
        server.await_job("speech/job/fixed", "running", runs=1)

    def test_a_budget_that_keeps_half_a_gang_lets_a_late_replacement_mend_it(self):
        server = self.serve()
        self.add_gang("vision", "gang", 2, 4)
        self.await_bound("vision", count=2)
        self.protect("vision", {"allot/group": "gang"}, 2, minAvailable=1)
        evictions = self.proxy.spoil(EVICT, proxy.pass_on)
        self.lab.delete("pods", "vision", "gang-0")
        eventually(lambda: evictions["hits"], "it has given the gang up")
        self.add("vision", pod("gang-late", 4, labels={"allot/group": "gang", "allot/group-size": "2"}))
        self.assertEqual(sorted(self.await_bound("vision", count=2)), ["gang-1", "gang-late"])
        server.await_job("vision/group/gang", "running", runs=1)

    def test_it_outlasts_a_restart_of_the_api_server(self):
        self.proxy.spoil(BIND, proxy.lose_request, after=1)
        server = self.serve()
        self.add_gang("vision", "gang", 3, 8)
        self.await_bound("vision", count=1)
        start_again = self.lab.kill_api_server()
        try:
            eventually(lambda: server.json("backend")["trouble"], "it has noticed")
            self.proxy.heal()
        finally:
            start_again()
        self.add("speech", pod("a", 8), pod("b", 8, {"allot/tier": "best-effort"}))
        self.await_bound("vision", count=3)
        self.node_of("speech", "a")
        server.await_job("vision/group/gang", "running", runs=1)

    def test_its_own_connections_come_back_after_a_restart_of_the_api_server(self):
        server = self.serve(direct=True)
        self.add("vision", pod("before", 8))
        self.node_of("vision", "before")
        start_again = self.lab.kill_api_server()
        try:
            eventually(lambda: "cannot reach the API server" in server.log(), server.log)
        finally:
            start_again()
        self.add_gang("vision", "gang", 3, 8)
        self.await_bound("vision", count=4)

    def test_a_second_copy_waits_for_the_lease_and_then_takes_over(self):
        first = self.serve(direct=True)
        second = self.serve()
        self.assertIn("holds the Lease kube-system/allot", second.json("backend")["trouble"])
        self.add("vision", pod("a", 8))
        self.node_of("vision", "a")
        second.await_job("vision/pod/a", "running")
        self.assertEqual([request for request in self.proxy.requests if not request.startswith("GET")], [])
        first.stop(signal.SIGKILL)
        killed = time.monotonic()
        self.add("vision", *(pod(f"more-{i}", 8) for i in range(4)))
        self.await_bound("vision", count=4)
        self.assertGreater(time.monotonic() - killed, 10)

    def test_a_token_that_is_replaced_is_read_again(self):
        self.serve(token=self.lab.grant_charts_rights("rotated"))
        self.add("vision", pod("before"))
        self.node_of("vision", "before")
        (self.lab.folder / "allot.token").write_text(self.token)

        def by_token(exchange):
            is_new = exchange.headers["Authorization"] == f"Bearer {self.token}"
            proxy.pass_on(exchange) if is_new else exchange.answer(401, {"message": "Unauthorized"})
        self.proxy.spoil("", by_token)
        self.add("vision", pod("after"))
        self.node_of("vision", "after")

    def test_a_node_that_fails_ends_its_gang_whole(self):
        server = self.serve()
        self.lab.create("jobs", "vision", job("gang", template(8, {"allot/checkpoints": "true"}), 2, indexed=True))
        node = min(self.await_bound("vision", count=2).values())
        self.change_node(f"{node}/status", {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}},
                         {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
        shown = server.await_job("vision/job/gang", "waiting")
        self.assertEqual(shown["runs"][0]["outcome"], "node-failed")
        self.assertEqual(self.bound("vision"), {})
        self.add("speech", pod("elsewhere", nodeSelector={"kubernetes.io/hostname": node}))
        self.await_reason("speech", "elsewhere", "job ")


if __name__ == "__main__":
    harness.main()
