// What the Slurm back end makes of Slurm's answers. tests/slurm has it talk to the real thing.

#include <fstream>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "backends/slurm/change_reporter.hpp"
#include "backends/slurm/constraint.hpp"
#include "backends/slurm/gpu_activity.hpp"
#include "formats/scratch_folder.hpp"
#include "os/accounts.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;
using Cells = std::map<std::string, std::string>;

constexpr Bytes gib = Bytes{1} << 30;

/// As squeue and sinfo print them.
std::string printed(const SealedFormat& format, const std::vector<Cells>& rows, const Cells& usual) {
  std::string output;
  for (Cells row : rows) {
    row.insert(usual.begin(), usual.end());
    for (const std::string& field : list_in(format.text())) {
      const std::size_t colon = field.find(':');
      output += row.try_emplace(field.substr(0, colon), "(null)").first->second + field.substr(colon + 1);
    }
    output += '\n';
  }
  return output;
}

/// A cluster that is made of such answers: a1 and a2 have four A100s, and h1 and h2 eight H100s.
class SlurmAnswers : public testing::Test {
 protected:
  void SetUp() override {
    const Cells small{{"Gres", "gpu:a100:4(S:0-1)"}, {"CPUsState", "0/32/0/32"}, {"Memory", "262144"}};
    for (const char* name : {"a1", "a2"}) (nodes.emplace_back(small))["NodeList"] = name;
    for (const char* name : {"h1", "h2"}) nodes.push_back({{"NodeList", name}, {"Features", "ib,allot-rack-r1"}});
  }

  News poll(const std::vector<Cells>& jobs) {
    const Cells usual_node{{"PartitionName", "gpu"}, {"Available", "up"},        {"Time", "infinite"},
                           {"Gres", "gpu:h100:8"},   {"CPUsState", "0/64/0/64"}, {"Memory", "524288"},
                           {"AllocMem", "0"},        {"StateComplete", "idle"}};
    const Cells usual_job{{"JobID", "1"},        {"State", "PENDING"},    {"PriorityLong", "0"},
                          {"UserName", "ada"},   {"Partition", "gpu"},    {"BatchFlag", "1"},
                          {"Requeue", "1"},      {"OverSubscribe", "OK"}, {"tres-alloc", "cpu=1,mem=256G,node=1"},
                          {"SubmitTime", "100"}, {"MinMemory", "0"},      {"tres-per-job", "gres:gpu:1"}};
    snapshot.machines = SlurmNodes::read(printed(SlurmNodes::format(), nodes, usual_node), {});
    const JobTable::Sources sources{.exclusions =
                                        [this] {
                                          ++second_calls;
                                          return std::string{"1 h1\n"};
                                        },
                                    .details = [this](const std::string&) { return details; }};
    JobTable::Ids changed = snapshot.queue.take(printed(snapshot.queue.format(), jobs, usual_job), sources);
    changed.merge(reconciler.follow());
    News news = reporter.report(std::move(changed));
    for (const OutsideJob& job : news.jobs) known[job.id] = job;
    return news;
  }

  OutsideJob read(const Cells& job) {
    poll({job});
    return known.at("1");
  }

  std::string nodes_for(const NodeChoice& choice) {
    std::string names;
    for (const Node& node : reporter.cluster().nodes) names += choice.allows(node) ? node.name : "";
    return names;
  }

  ScratchFolder folder;
  Options options;
  Commands slurm;
  Snapshot snapshot;
  RunReconciler reconciler{folder / "", options, slurm, snapshot};
  ChangeReporter reporter{snapshot, reconciler, false};
  std::vector<Cells> nodes;
  std::map<std::string, OutsideJob> known;
  int second_calls = 0;
  std::string details;
};

TEST_F(SlurmAnswers, RowsThatHaveNotChangedAreNoNewsAndCostNoSecondCall) {
  const std::vector<Cells> jobs{{{"JobID", "1"}}, {{"JobID", "2"}}};
  EXPECT_EQ(poll(jobs).jobs.size(), 2);
  const News again = poll(jobs);
  EXPECT_TRUE(again.jobs.empty() && again.left.empty() && again.taken.empty() && !again.cluster_changed);
  EXPECT_EQ(second_calls, 1);
  const News told = poll({{{"JobID", "1"}, {"Comment", "[allot says: wait]"}}});
  EXPECT_TRUE(told.jobs.empty());
  EXPECT_EQ(told.left, Words{"2"});
  EXPECT_EQ(second_calls, 1);
}

TEST_F(SlurmAnswers, AnAnswerThatIsCutShortChangesNothing) {
  poll({{}});
  const std::string whole = printed(snapshot.queue.format(), {{{"JobID", "2"}}}, {});
  EXPECT_THROW(snapshot.queue.take(whole.substr(0, whole.size() - 3), {}), Failure);
  EXPECT_NE(snapshot.queue.find("1"), nullptr);
}

TEST_F(SlurmAnswers, PartitionsThatOverlapAreOnePool) {
  nodes[0]["PartitionName"] = nodes[1]["PartitionName"] = "old";
  nodes.push_back({{"NodeList", "h2"}, {"PartitionName", "debug"}});
  nodes.push_back({{"NodeList", "login"}, {"PartitionName", "cpu"}, {"Gres", "(null)"}});
  EXPECT_EQ(nodes_for(read({{"Partition", "debug,old"}}).request.choice), "a1a2h2");
  EXPECT_EQ(reporter.cluster().pools(), (Words{"old", "gpu"}));
  EXPECT_EQ(reporter.cluster().find("h2")->rack, "r1");
}

TEST_F(SlurmAnswers, TypesAndExclusionsNarrowDownTheNodes) {
  EXPECT_EQ(nodes_for(read({{"tres-per-job", "gres/gpu:h100:2"}}).request.choice), "h2");
}

TEST_F(SlurmAnswers, GpusAreCountedInEachSpelling) {
  const JobRequest by_node = read({{"tres-per-node", "gres:gpu:4"}, {"tres-alloc", "cpu=8,node=2"}}).request;
  EXPECT_EQ(by_node.resources, (Resources{8_gpus, 8000}));
  EXPECT_EQ(by_node.nodes, 2);

  const JobRequest uneven = read({{"tres-per-job", "gres:gpu:5"}, {"tres-alloc", "cpu=2,node=2"}}).request;
  ASSERT_EQ(uneven.members.size(), 2);
  EXPECT_EQ(uneven.members[0].each.gpus, 3_gpus);
  EXPECT_EQ(uneven.members[1].each.gpus, 2_gpus);

  const JobRequest by_task =
      read({{"tres-per-task", "gres:gpu:3"}, {"NumTasks", "4"}, {"tres-alloc", "cpu=4,node=1"}}).request;
  EXPECT_EQ(by_task.members, (std::vector<Members>{{.count = 4, .each = {3_gpus, 1000}}}));
}

TEST_F(SlurmAnswers, AnExclusiveJobAsksForTheSmallestNodeThatWillDo) {
  const JobRequest small = read({{"OverSubscribe", "NO"}}).request;
  EXPECT_EQ(small.resources, (Resources{4_gpus, 32'000, 256 * gib}));
  EXPECT_EQ(nodes_for(small.choice), "a1a2");
  EXPECT_EQ(read({{"OverSubscribe", "NO"}, {"tres-per-job", "gres:gpu:5"}}).request.resources.gpus, 8_gpus);
}

TEST_F(SlurmAnswers, MemoryCountsIfTheJobNamesItOrSlurmHandsItOut) {
  EXPECT_EQ(read({}).request.resources.memory, 0);
  EXPECT_EQ(read({{"MinMemory", "2G"}, {"tres-alloc", "cpu=2,mem=4G,node=1"}}).request.resources.memory, 4 * gib);
  snapshot.settings = Settings{"SelectTypeParameters    = CR_CORE_MEMORY\n"};
  EXPECT_EQ(read({}).request.resources.memory, 256 * gib);
}

TEST_F(SlurmAnswers, ARequeuedJobAsksForWhatItDidAtFirst) {
  const JobRequest first = read({{"ReqNodes", "a1"}}).request;
  EXPECT_EQ(
      read({{"ReqNodes", "h2"}, {"admin_comment", "site [allot run 4 nodelist=a1]"}, {"RestartCnt", "1"}}).request,
      first);
}

TEST_F(SlurmAnswers, WhatCannotBeHonouredIsAProblem) {
  for (const Cells& job : std::vector<Cells>{{{"Feature", "[a|b]"}},
                                             {{"OverSubscribe", "SOMETIMES"}},
                                             {{"Nice", "very"}},
                                             {{"Comment", "allot: signal=SOON"}},
                                             {{"tres-per-job", "gres:gpu:a:b:c"}},
                                             {{"tres-alloc", "cpu=9,node=9"}},
                                             {{"Comment", "allot: gpus=8"}},
                                             {{"Comment", "allot: min-runtime=soon"}}}) {
    EXPECT_NE(read(job).problem, "") << job.begin()->second;
  }
  EXPECT_EQ(read({{"Comment", "gpus=8 tier=nonsense"}}).problem, "");
}

TEST_F(SlurmAnswers, NoCommentMakesAJobResumableThatMayNotBeRequeued) {
  EXPECT_EQ(read({{"Requeue", "0"}, {"Comment", "allot: resumable=true"}}).request.resumable, false);
}

TEST_F(SlurmAnswers, DependenciesFollowTheQueueBeforeSlurmLooksAtThem) {
  const auto waits = [this](const std::string& dependency, const std::string& state) {
    poll({{{"Dependency", dependency}}, {{"JobID", "2"}, {"State", state}, {"Name", "other"}, {"StartTime", "100"}}});
    return !known.at("1").waits_for.empty();
  };
  EXPECT_TRUE(waits("afterok:2(unfulfilled)", "RUNNING"));
  EXPECT_TRUE(waits("afterok:2(unfulfilled)", "COMPLETING"));
  EXPECT_FALSE(waits("afterok:2(unfulfilled)", "COMPLETED"));
  EXPECT_TRUE(waits("afterok:2(unfulfilled)", "FAILED"));
  EXPECT_FALSE(waits("afternotok:2(unfulfilled)", "FAILED"));
  EXPECT_FALSE(waits("after:2+5(unfulfilled)", "RUNNING"));
  EXPECT_TRUE(waits("after:2+999999999(unfulfilled)", "RUNNING"));
  EXPECT_TRUE(waits("afterany:2(unfulfilled),afterany:9(unfulfilled)", "FAILED"));
  EXPECT_FALSE(waits("afterany:9(unfulfilled)?afterany:2(unfulfilled)", "FAILED"));
  EXPECT_FALSE(waits("singleton(unfulfilled)", "RUNNING"));
  poll({{{"JobID", "1"}}, {{"JobID", "2"}, {"Dependency", "singleton(unfulfilled)"}}});
  EXPECT_NE(known.at("2").waits_for, "");
}

TEST_F(SlurmAnswers, OnlySoManyTasksOfAnArrayAreReadyAsItsLimitAllows) {
  details = "JobId=7 ArrayJobId=7 ArrayTaskId=10 ArrayTaskThrottle=3 JobName=x ArrayTaskThrottle=9";
  std::vector<Cells> rows{
      {{"JobID", "8"}, {"ArrayJobID", "7"}, {"ArrayTaskID", "1"}, {"State", "RUNNING"}, {"NodeList", "a1"}}};
  for (const char* task : {"3", "5", "6", "10"})
    rows.push_back({{"JobID", "7"}, {"ArrayJobID", "7"}, {"ArrayTaskID", task}});
  poll(rows);
  EXPECT_EQ(snapshot.queue.find("7_6")->address(), "7_[3,5-6,10]");
  Words ready;
  for (const auto& [id, job] : known) {
    if (!job.running && job.waits_for.empty()) ready.push_back(id);
  }
  EXPECT_EQ(known.size(), 5);
  EXPECT_EQ(ready, (Words{"7_3", "7_5"}));
}

TEST_F(SlurmAnswers, WhatOthersUseIsTakenAndAJobOnItsWayIsNotCountedTwice) {
  nodes[0]["GresUsed"] = "gpu:a100:1(IDX:0)";
  EXPECT_EQ(poll({{}}).taken.at("a1").gpus, 1_gpus);
  Launch launch;
  launch.run = {.id = RunId{1}, .parts = {{"a1", {2_gpus}}}};
  launch.outside = "1";
  reconciler.start(launch);
  EXPECT_TRUE(poll({{}}).taken.empty());
  nodes[0]["GresUsed"] = "gpu:a100:3(IDX:0-2)";
  EXPECT_TRUE(poll({{}}).taken.empty());
  const Cells running{{"State", "RUNNING"}, {"NodeList", "a1"}, {"tres-per-job", "gres:gpu:2"}};
  EXPECT_TRUE(poll({running}).taken.empty());
  nodes[0]["GresUsed"] = "gpu:a100:2(IDX:1-2)";
  EXPECT_EQ(poll({running}).taken.at("a1").gpus, 0_gpus);
  nodes[1]["StateComplete"] = "idle+reserved";
  EXPECT_EQ(poll({running}).taken.at("a2").gpus, 4_gpus);
}

TEST_F(SlurmAnswers, ARunsEndIsReadFromItsJobAndSurvivesARestart) {
  const std::vector<std::tuple<const char*, const char*, std::optional<int>, std::optional<Outcome>>> ends{
      {"COMPLETED", "0", 0, {}},
      {"FAILED", "1792", 7, {}},
      {"FAILED", "9", 137, {}},
      {"FAILED", "4021", 1, {}},
      {"FAILED", "1:0", 1, {}},
      {"FAILED", "7:0", 7, {}},
      {"FAILED", "0:9", 137, {}},
      {"FAILED", "0:53", 1, {}},
      {"OUT_OF_MEMORY", "0:125", 1, {}},
      {"TIMEOUT", "15", 143, Outcome::time_limit},
      {"CANCELLED", "15", 143, Outcome::cancelled},
      {"NODE_FAIL", "0", {}, Outcome::node_failed}};
  Launch launch;
  launch.outside = "1";
  for (const auto& [state, status, exit_code, cause] : ends) {
    poll({{}});
    launch.run.id = RunId{number(launch.run.id) + 1};
    reconciler.start(launch);
    EXPECT_EQ(poll({{{"State", state}, {"exit_code", status}, {"NodeList", "a1"}}}).left, Words{"1"});
    reconciler.store();
    const RunEnd end = RunBook{folder / "slurm/runs.json"}.runs().at(launch.run.id).end.value();
    EXPECT_EQ(end.exit_code, exit_code) << state;
    EXPECT_EQ(end.cause, cause) << state;
  }
}

TEST_F(SlurmAnswers, AJobThatSlurmHasHeldForAFailureIsNotStartedAgainAtOnce) {
  EXPECT_NE(read({{"State", "SPECIAL_EXIT"}}).waits_for, "");
  EXPECT_EQ(read({}).waits_for, "");
  Launch launch;
  launch.outside = "1";
  int restarts = 0;
  for (const std::string cause : {"launch failed", "launch failure limit exceeded", "user env retrieval failed"}) {
    launch.run.id = RunId{++restarts};
    reconciler.start(launch);
    const OutsideJob job = read({{"RestartCnt", std::to_string(restarts)}, {"Reason", cause + " requeued held"}});
    EXPECT_NE(job.waits_for.find("its launch failed: " + cause), std::string::npos) << job.waits_for;
    const RunEnd end = reconciler.runs().at(launch.run.id).end.value();
    EXPECT_EQ(std::tuple(end.again, end.cause, end.began), std::tuple(true, Outcome::refused, never));
    EXPECT_FALSE(reconciler.is_held_by_a_person("1"));
  }
}

TEST_F(SlurmAnswers, AStateThatNoKnownReleaseHasIsReportedAndStartsNothing) {
  nodes[0]["StateComplete"] = "idle+dreaming";
  EXPECT_EQ(poll({}).taken.at("a1").gpus, 4_gpus);
  EXPECT_EQ(snapshot.machines.unknown_states, std::set<std::string>{"dreaming"});
  poll({{{"State", "DOZING"}}});
  EXPECT_NE(snapshot.queue.find("1")->problem.find("DOZING"), std::string::npos);
  EXPECT_FALSE(known.contains("1"));
}

TEST(SlurmRow, OfTheLatestReleaseHasItsOwnFieldsForExclusiveAndSegments) {
  const auto wants_of = [](Cells cells, Release release) {
    cells.insert({{"JobID", "1"}, {"State", "PENDING"}});
    std::vector<std::string_view> texts;
    for (const std::string_view field : row_fields(release)) texts.emplace_back(cells[std::string{field}]);
    return read_row(texts, release).wants;
  };
  EXPECT_EQ(wants_of({{"OverSubscribe", "NO"}}, {25, 11}).sharing, Sharing::nobody);
  EXPECT_EQ(wants_of({{"Exclusive", "NO"}}, {26, 5}).sharing, Sharing::anyone);
  EXPECT_EQ(wants_of({{"Exclusive", "NODE"}}, {26, 5}).sharing, Sharing::nobody);
  EXPECT_EQ(wants_of({{"OverSubscribe", "OK"}, {"SegmentSize", "2"}}, {25, 5}).segment, 2);
  EXPECT_EQ(std::ranges::count(row_fields({24, 11}), "SegmentSize"), 0);
}

TEST_F(SlurmAnswers, AJobThatHasMoreThanWasBookedIsReportedAsItIsAndOneWithALongerLimitIsSpared) {
  Launch launch;
  launch.run.parts = {{"a1", {1_gpus}}};
  launch.outside = "1";
  const auto stays_booked = [&](Cells job, bool is_at_its_limit = false) {
    poll({{}});
    launch.run.id = RunId{number(launch.run.id) + 1};
    reconciler.start(launch);
    job.insert({{"State", "RUNNING"}, {"NodeList", "a1"}, {"TimeLimit", "10:00"}, {"EndTime", "700"}});
    poll({job});
    if (is_at_its_limit) reconciler.stop(launch.run.id, {.outcome = Outcome::time_limit});
    return !read(job).running;
  };
  EXPECT_TRUE(stays_booked({}));
  EXPECT_FALSE(stays_booked({{"NodeList", "a[1-2]"}}));
  EXPECT_FALSE(stays_booked({{"tres-per-job", "gres:gpu:2"}}));
  EXPECT_FALSE(stays_booked({{"OverSubscribe", "NO"}}));
  EXPECT_TRUE(stays_booked({}, true));
  EXPECT_EQ(reconciler.run_of("1")->reprieve, Reprieve::none);
  EXPECT_TRUE(stays_booked({{"EndTime", "99999999999"}}, true));
  EXPECT_EQ(reconciler.run_of("1")->reprieve, Reprieve::limit_extended);
}

TEST_F(SlurmAnswers, AJobSavesOnlyIfItsCommentSaysSo) {
  EXPECT_EQ(read({{"Comment", "allot: min-runtime=2h"}}).request.checkpoints, std::nullopt);
  EXPECT_EQ(read({{"Comment", "allot: checkpoints"}}).request.checkpoints, true);
  const JobRequest request = read({{"Comment", "allot: checkpoint-every=30m max-loss=unlimited"}}).request;
  EXPECT_EQ(request.checkpoint_every, 30min);
  EXPECT_EQ(request.max_loss, unlimited);
}

TEST_F(SlurmAnswers, ACommentMayAskForOneRack) {
  const JobRequest request = read({{"Comment", "allot: within=rack within-for=30m segment=2"}}).request;
  EXPECT_EQ(request.within, "rack");
  EXPECT_EQ(request.within_for, 30min);
  EXPECT_EQ(request.segment, 2);
}

TEST_F(SlurmAnswers, ASaveCountsOnceForItsOwnRunAndChangesNoJob) {
  const auto poll_at = [&](Time time, const std::string& stamp) {
    snapshot.taken = time;
    return poll(
        {{{"State", "RUNNING"}, {"NodeList", "a1"}, {"RestartCnt", "1"}, {"Comment", "allot: class=batch" + stamp}}});
  };
  const auto stamp = [](Time time, int restarts) {
    return fmt::format(" [allot saved {:.0f} {}]", in_seconds(time), restarts);
  };
  const auto latest = [&] { return reconciler.runs().begin()->second.saves.report().latest; };
  poll({{{"RestartCnt", "1"}, {"Comment", "allot: class=batch"}}});
  reconciler.start({.run = {.parts = {{"a1", {1_gpus}}}}, .outside = "1"});
  const Time start{4'000'000'000s};

  poll_at(start, stamp(start, 0));
  EXPECT_EQ(latest(), std::nullopt);
  EXPECT_TRUE(poll_at(start + 10s, stamp(start + 1h, 1)).jobs.empty());
  EXPECT_EQ(latest(), start);
  poll_at(start + 20s, stamp(start + 1h, 1));
  poll_at(start + 30s, stamp(start - 1h, 1));
  EXPECT_EQ(latest(), start);
}

TEST_F(SlurmAnswers, AStopThatHasLapsedIsNotCarriedOut) {
  poll({{}});
  reconciler.start({.run = {.parts = {{"a1", {1_gpus}}}}, .outside = "1"});
  reconciler.stop(RunId{}, {.outcome = Outcome::reclaimed, .resumes = true, .lapses = Time{100s}});
  poll({{{"State", "RUNNING"}, {"NodeList", "a1"}}});
  reconciler.act();
  EXPECT_EQ(reconciler.runs().begin()->second.reprieve, Reprieve::order_lapsed);
  EXPECT_EQ(reconciler.runs().begin()->second.halt, Halt::none);
}

TEST(SlurmSaves, AStampFromTheSecondInWhichTheRunBeganIsNotDatedBeforeIt) {
  SaveWatcher watcher{Time{10'330ms}};
  watcher.look(SaveStamp{Time{10s}, 0}, {}, Time{11s});
  EXPECT_EQ(watcher.report().latest, Time{10'330ms});
}

TEST(SlurmSaves, ATouchIsDatedByTheLookBeforeItWhateverTheFileServersClockSays) {
  const ScratchFolder folder;
  const SbatchJob own{.spool = {os::user_name(), folder / ""}};
  const auto touch = [&](std::chrono::hours ahead) {
    std::ofstream{own.spool.saved()}.close();
    last_write_time(own.spool.saved(), std::filesystem::file_time_type::clock::now() + ahead);
  };
  SaveWatcher watcher{Time{10s}};
  watcher.look({}, own, Time{20s});
  EXPECT_EQ(watcher.report().latest, std::nullopt);
  touch(5h);
  watcher.look({}, own, Time{30s});
  watcher.look({}, own, Time{40s});
  EXPECT_EQ(watcher.report().latest, Time{20s});
  touch(-5h);
  watcher.look({}, own, Time{50s});
  EXPECT_EQ(watcher.report().latest, Time{40s});

  SaveWatcher after_a_restart;
  after_a_restart.look({}, own, Time{60s});
  EXPECT_EQ(after_a_restart.report().latest, std::nullopt);
}

TEST_F(SlurmAnswers, AfterARequeueOnlySlurmsOwnDelayIsLifted) {
  EXPECT_EQ(read({{"RestartCnt", "1"}, {"SubmitTime", "99999999000"}, {"EligibleTime", "99999999121"}}).waits_for, "");
  EXPECT_NE(read({{"RestartCnt", "1"}, {"EligibleTime", "99999999121"}}).waits_for, "");
}

TEST_F(SlurmAnswers, ABookOfALaterVersionIsRefused) {
  std::ofstream{folder / "runs.json"} << R"({"version": 2, "runs": []})";
  EXPECT_THROW(RunBook{folder / "runs.json"}, std::runtime_error);
}

TEST(SlurmConstraint, IsReadFromLeftToRight) {
  const auto is_met = [](const std::string& constraint, const Words& features) {
    Node node;
    for (const std::string& feature : features) node.labels[feature_label(feature)];
    return rule_for_constraint(constraint).is_met_by(node);
  };
  EXPECT_TRUE(is_met("a&(b|c)", {"a", "c"}));
  EXPECT_FALSE(is_met("a&(b|c)", {"c"}));
  EXPECT_TRUE(is_met("a&b|c", {"c"}));
  EXPECT_FALSE(is_met("a|b&c", {"a"}));
  for (const char* bad : {"a*2", "(a", "a)", "a&"}) EXPECT_THROW(rule_for_constraint(bad), BadInput) << bad;
}

TEST(SlurmComment, KeepsItsOwnersTextAndFitsInSlurmsLimit) {
  const Comment read = Comment::read(Comment{true, "mine [1]", std::string(2000, 'x')}.text());
  EXPECT_TRUE(read.on_hold);
  EXPECT_EQ(read.owners, "mine [1]");
  EXPECT_EQ(read.text().size(), 1024 - 40);  // The hook may add a stamp.
}

TEST(SlurmGpuIndices, AreUnknownIfTheOwnersTextImitatesThem) {
  const std::string details =
      "\n   JOB_GRES=gpu:4\n     Nodes=n[1-2] CPU_IDs=0 Mem=0 GRES=gpu:a100:2(IDX:1,3)\n   Min=1";
  EXPECT_EQ(gpu_indices_in("JobName=x" + details).at("n2"), (std::vector{1, 3}));
  EXPECT_TRUE(gpu_indices_in("JobName=x" + details + details).empty());
}

}  // namespace
}  // namespace allot::slurm
