"""Nothing is stopped for a job that Slurm would not start."""

import unittest

from lab import USER, eventually, require_lab
from site_lab import BORROWS, UNTIL_FINISH, SiteTest

OTHER = "daemon"


class Defaults(SiteTest):
    settings = ("SelectTypeParameters=CR_Core_Memory", "DefMemPerGPU=60000", "DefCpuPerGPU=8")
    node_line = " Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 CoreSpecCount=2 MemSpecLimit=12000"

    def test_each_job_is_booked_what_slurm_gives_it(self):
        for flags, cpus, mebibytes in (([], 8, 60_000), (["-c3"], 4, 60_000), (["--mem-per-cpu=1G"], 8, 8192),
                                       (["--mem=1G"], 8, 1024), (["--mem-per-gpu=3G", "--cpus-per-gpu=2"], 2, 3072),
                                       (["--mem=0"], 8, 500_000)):
            job = self.running("-Aa", "--gpus=1", *flags)
            self.assertEqual(int(self.field(job, "NumCPUs")), cpus, flags)
            shown = self.shown(f"slurm:{job}")
            self.assertEqual((shown["cpus"], shown["memory"]), (cpus, mebibytes << 20), flags)
            self.run_("scancel", job)

    def test_as_many_run_as_the_unspecialised_cores_hold(self):
        jobs = [self.sbatch("-Aa", "--gpus=1") for _ in range(15)]
        for job in jobs[:14]:
            self.await_state(job, "RUNNING")
        self.assert_untouched(jobs[:14])
        self.assertEqual(self.outcomes(f"slurm:{jobs[14]}"), [])


class Reservations(SiteTest):
    def test_a_job_that_would_run_into_one_stops_nobody(self):
        self.reserve("repairs", "StartTime=now+30minutes", "Duration=60", "Nodes=ALL", "Flags=MAINT")
        others = self.fill_for_b("--time=20")
        job = self.sbatch("-Aa", "--gpus=8", "--time=120")
        own = self.submit("--team=a", "--gpus=8", "--time-limit=2h", script="true")
        self.await_reason(f"slurm:{job}", "reservation repairs")
        self.await_reason(own, "reservation repairs")
        self.assert_untouched(others)
        self.shown("slurm:" + self.sbatch("-Aa", "--gpus=8", "--time=10", script="true"), "finished")

        first_id = self.shown(f"slurm:{job}")["id"]
        self.run_("scontrol", "delete", "ReservationName=repairs")
        self.assertEqual(self.shown(f"slurm:{job}", "running")["id"], first_id)

    def test_a_long_job_takes_the_other_node_and_a_short_one_either(self):
        self.reserve("course", "StartTime=now+30minutes", "Duration=60", "Nodes=n1")
        long = self.running("-Aa", "--gpus=8", "--time=120")
        short = self.running("-Ab", "--gpus=8", "--time=120", "--time-min=10")
        self.assertEqual([self.field(job, "NodeList") for job in (long, short)], ["n2", "n1"])
        self.assert_untouched([long, short])

    def test_a_job_that_can_be_shortened_is_and_keeps_no_other_from_starting(self):
        self.reserve("repairs", "StartTime=now+30minutes", "Duration=60", "Nodes=ALL", "Flags=MAINT")
        theirs = self.sbatch("-Aa", "--gpus=1", "--time=120", "--time-min=10")
        own = self.submit("--team=a", "--gpus=1", "--checkpoints", script="squeue -h -o%l -j$SLURM_JOB_ID")
        other = self.running("-Ab", "--gpus=1", "--time=2")
        self.shown(own, "finished")
        self.assertRegex(self.allot("logs", own), r"^2[89]:00$")
        self.assertRegex(self.field(theirs, "TimeLimit"), r"^2[89]:00$")
        self.assert_untouched([theirs, other])

    def test_a_drain_of_slurms_lets_a_job_finish(self):
        job = self.running("-Aa", "--gpus=1", "--time=2-0", "--comment=allot: checkpoints", script=UNTIL_FINISH)
        node = self.field(job, "NodeList")
        self.run_("scontrol", "update", f"NodeName={node}", "State=DRAIN", "Reason=a fan")
        self.assertNotEqual(self.field(self.running("-Aa", "--gpus=1"), "NodeList"), node)
        self.assert_untouched([job])
        self.finish()
        self.shown(f"slurm:{job}", "finished")
        eventually(lambda: self.node(node)["state"] == "drained")


class Refusals(SiteTest):
    settings = ("PartitionName=narrow Nodes=ALL MaxCPUsPerNode=4", "Licenses=matlab:2")

    def test_a_start_that_slurm_refuses_is_free_and_is_not_tried_at_others_cost_again(self):
        self.running("-Ab", "-pnarrow", "--gpus=1", "-c4", "-wn1")
        self.running("-Ab", "-pnarrow", "--gpus=1", "-c4", "-wn2")
        job = self.sbatch("-Aa", "-pnarrow", "--gpus=4", "-c4")
        run = eventually(lambda: [run for run in self.shown(f"slurm:{job}")["runs"] if run["end"]])[0]
        self.assertEqual((run["outcome"], run["end"]), ("refused", run["start"]))
        self.assertIn("Slurm's reason was", self.allot("logs", f"slurm:{job}"))

        self.allot("hold", f"slurm:{job}")
        eventually(lambda: self.shown(f"slurm:{job}")["state"] == "waiting")
        others = [self.running("-Ab", "--gpus=7", BORROWS) for _ in range(2)]
        self.allot("release", f"slurm:{job}")
        self.await_reason(f"slurm:{job}", "free GPUs, since Slurm did not start it")
        self.assert_untouched(others)

    def test_slurm_is_asked_before_anything_is_stopped(self):
        others = self.fill_for_b()
        job = self.sbatch("-Aa", "-pnarrow", "--gpus=1", "-c8")
        self.await_reason(f"slurm:{job}", "Slurm did not start it")
        eventually(lambda: all(self.shown(f"slurm:{other}")["state"] == "running" for other in others))
        self.assert_untouched(others)
        self.assertEqual([self.field(other, "RestartCnt") for other in others], ["0", "0"])

    def test_more_gpus_than_its_nodes_can_have_are_refused_and_the_same_on_any_nodes_run(self):
        self.await_comment(self.sbatch("-Aa", "--gpus=9", "--nodes=1"), "refused: its 9 GPUs need 2 nodes")
        self.running("-Aa", "--gpus=9")

    def test_licences_are_counted_with_those_of_slurms_own_jobs(self):
        plain = self.running("-Lmatlab")
        others = self.fill_for_b()
        first, second = (self.sbatch("-Aa", "--gpus=1", "-Lmatlab:2") for _ in range(2))
        self.await_reason(f"slurm:{first}", "2 licenses of matlab")
        self.assert_untouched(others)
        self.run_("scancel", plain)
        self.await_state(first, "RUNNING")
        self.await_reason(f"slurm:{second}", "2 licenses of matlab")
        self.assertEqual(self.outcomes(f"slurm:{second}"), [])


class Limits(SiteTest):
    accounting = True
    settings = ("AccountingStorageEnforce=limits,qos",)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.has_accounts = False

    def setUp(self):
        if not self.has_accounts:
            type(self).has_accounts = True
            self.folder = self.root
            self.manage("add", "account", "lab")
            self.manage("add", "account", "a,b", "parent=lab")
            self.manage("add", "user", "bin", "account=b")
            self.manage("add", "qos", "wide", "MaxJobsPU=3")
            self.manage("add", "user", f"{USER},{OTHER}", "account=a,b", "qos=normal,wide", "defaultqos=normal")
        super().setUp()

    def manage(self, *words):
        self.run_("sacctmgr", "--immediate", *words)

    def limit(self, whose, key, value):
        self.manage("modify", *whose, "set", f"{key}={value}")
        self.addCleanup(self.manage, "modify", *whose, "set", f"{key}=-1")

    def test_a_user_at_their_most_jobs_stops_nobody_but_a_qos_may_allow_more(self):
        self.limit(("user", USER, "account=a"), "MaxJobs", 1)
        self.running("-Aa", "--gpus=1", "-wn1")
        others = [self.running("-Ab", f"--gpus={gpus}", BORROWS, user=OTHER) for gpus in (8, 7)]
        job = self.sbatch("-Aa", "--gpus=1")
        own = self.submit("--team=a", "--gpus=1", script="true")
        for waiting in f"slurm:{job}", own:
            self.await_reason(waiting, f"MaxJobs=1 of user {USER}")
        self.assert_untouched(others)
        self.running("-Aa", "--gpus=1", "--qos=wide")

    def test_allot_submit_is_no_way_into_anothers_account(self):
        self.await_reason(self.submit("--team=a", "--gpus=1", script="true", user="bin"), "account a to have the user")

    def test_only_as_many_start_as_a_parents_limit_has_room_for(self):
        self.limit(("account", "lab"), "GrpTRES=gres/gpu", 10)
        self.limit(("qos", "normal"), "MaxWall", 60)
        array = self.sbatch("-Aa", "--gpus=4", "--array=1-4", "--time=5", script=UNTIL_FINISH)
        self.await_reason(f"slurm:{array}_3", "GrpTRES=gres/gpu=10 of account lab")
        self.shown(self.submit("--team=b", "--gpus=2", script="true"), "finished")
        too_long = self.sbatch("-Ab", "--gpus=1", "--time=90")
        self.await_reason(f"slurm:{too_long}", "MaxWallPJ=60 of QOS normal")
        self.finish()
        for task in range(1, 5):
            self.shown(f"slurm:{array}_{task}", "finished")
            self.assertEqual(self.outcomes(f"slurm:{array}_{task}"), ["finished"])


class Partitions(SiteTest):
    settings = ("PartitionName=admin Nodes=ALL Hidden=YES AllowGroups=root", "PartitionName=one Nodes=n1 MaxTime=30",
                "PartitionName=two Nodes=n2", "PartitionName=apart Nodes=ALL ExclusiveUser=YES MaxTime=60")

    def test_allot_submit_takes_a_partition_that_is_open_to_its_user(self):
        job = self.submit("--team=a", "--gpus=1", script="echo $SLURM_JOB_PARTITION")
        self.shown(job, "finished")
        self.assertEqual(self.allot("logs", job), "gpu")

    def test_a_job_runs_in_the_partition_that_allows_its_time(self):
        job = self.running("-Aa", "-pone,two", "--time=120", "--gpus=1")
        self.assertEqual((self.field(job, "Partition"), self.outcomes(f"slurm:{job}")), ("two", ["running"]))
        self.await_reason("slurm:" + self.sbatch("-Aa", "-pone", "--time=120", "--gpus=1"), "MaxTime of 30m")

    def test_one_users_jobs_share_a_node_that_no_other_user_gets(self):
        jobs = [self.running("-Aa", "-papart", "--gpus=1") for _ in range(4)]
        self.assertEqual({(self.field(job, "NodeList"), self.shown(f"slurm:{job}")["gpus"]) for job in jobs},
                         {("n1", 1)})
        other = self.running("-Aa", "--gpus=1", user=OTHER)
        self.assertEqual((self.field(other, "NodeList"), self.outcomes(f"slurm:{other}")), ("n2", ["running"]))

    def test_a_guarantee_clears_a_node_of_other_users(self):
        self.running("-Ab", "--gpus=8", "--comment=allot: preemptible=false", user=OTHER)
        borrower = self.running("-Ab", "--gpus=1", BORROWS, user=OTHER)
        job = self.running("-Aa", "-papart", "--gpus=1")
        self.assertEqual(self.outcomes(f"slurm:{borrower}"), ["reclaimed"])
        eventually(lambda: [part["gpus"] for part in self.shown(f"slurm:{job}")["runs"][-1]["nodes"]] == [1])
        self.running("-Aa", "-papart", "--gpus=1")

    def test_users_who_wait_together_get_a_node_each(self):
        others = self.fill_for_b()
        jobs = [self.sbatch("-Ab", "-papart", "--gpus=1", user=user) for user in (USER, OTHER, USER, OTHER)]
        self.await_comment(jobs[-1], "allot says")
        self.run_("scancel", *others)
        for job in jobs:
            self.await_state(job, "RUNNING")
            self.assertNotIn("refused", self.outcomes(f"slurm:{job}"))


class GpuTypes(SiteTest):
    settings = ("GresTypes=gpu,nvme",)
    node_line = ",gpu:1g.10gb:4,nvme:2"
    gres = "Name=gpu Type=1g.10gb File=/dev/null,/dev/zero,/dev/full,/dev/random\nName=nvme Count=2"

    def spread_of(self, count, flag):
        jobs = [self.sbatch("-Aa", flag) for _ in range(count)]
        for job in jobs:
            self.await_state(job, "RUNNING")
        self.assert_untouched(jobs)
        return sorted(self.field(job, "NodeList") for job in jobs)

    def test_each_type_is_counted_apart(self):
        self.assertEqual(self.spread_of(6, "--gres=gpu:1g.10gb:1"), ["n1"] * 4 + ["n2"] * 2)

    def test_so_is_any_other_resource(self):
        self.assertEqual(self.spread_of(3, "--gres=gpu:1,nvme:1"), ["n1", "n1", "n2"])


if __name__ == "__main__":
    require_lab()
    unittest.main()
