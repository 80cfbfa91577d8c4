// An engine that takes up a change decides as one that is made anew with it.
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using Change = std::function<void(Policy&, Cluster&)>;
using History = std::vector<std::tuple<JobId, Time, std::optional<Time>, std::string>>;

/// Three teams keep three nodes busy, and the change comes after 90 minutes.
History history_with(const Change& change, bool restarts) {
  Lab lab{{.nodes = 3, .teams = {{.path = "a", .guarantee = always(8)}, {"b"}, {"c"}}, .stop_cost = 20s}};
  std::vector<JobId> jobs;
  jobs.reserve(30);
  for (int job = 0; job < 30; ++job)
    jobs.push_back(lab.submit(std::string(1, "cba"[job % 3]), 1 << (job % 4), 2h + 17min * job));
  lab.after(90min);
  Policy policy = lab.engine().policy();
  Cluster cluster = lab.engine().cluster();
  change(policy, cluster);
  if (restarts) {
    lab.restart(policy, cluster);
  } else {
    EXPECT_TRUE(lab.engine().update(policy, cluster, lab.now()));
  }
  lab.after(days{1});

  History history;
  for (const JobId job : jobs) {
    for (const Run& run : lab.runs_of(job)) history.emplace_back(job, run.start, run.end, run.parts.front().node);
  }
  return history;
}

void expect_as_after_a_restart(const Change& change) {
  const History updated = history_with(change, false);
  EXPECT_EQ(updated, history_with(change, true));
  EXPECT_NE(updated, history_with([](Policy&, Cluster&) {}, false));
}

TEST(Update, TakesUpADrain) {
  expect_as_after_a_restart(
      [](Policy&, Cluster& cluster) { cluster.outages.push_back({.nodes = {"n-2"}, .from = at(90min)}); });
}

TEST(Update, TakesUpANewNode) {
  expect_as_after_a_restart([](Policy&, Cluster& cluster) {
    cluster.nodes.insert(cluster.nodes.begin(), {.name = "n-0", .capacity = {8_gpus, plenty, plenty}});
  });
}

TEST(Update, TakesUpALimit) {
  expect_as_after_a_restart([](Policy& policy, Cluster&) { policy.teams[1].limit = always(4); });
}

TEST(Update, TakesUpAGuaranteeThatBeginsLater) {
  expect_as_after_a_restart(
      [](Policy& policy, Cluster&) { policy.teams[1].guarantee = {{.gpus = 16_gpus, .when = {.from = at(3h)}}}; });
}

TEST(Update, TakesUpAReservation) {
  expect_as_after_a_restart([](Policy& policy, Cluster&) {
    policy.reservations.push_back({.name = "demo", .team = "b", .nodes = {"n-3"}, .when = {at(4h), at(9h)}});
  });
}

TEST(Update, LeavesANewTeamToANewEngine) {
  Lab lab{{.teams = {{"a"}}}};
  Policy policy = lab.engine().policy();
  policy.teams.push_back({"b"});
  EXPECT_FALSE(lab.engine().update(policy, lab.engine().cluster(), lab.now()));
  EXPECT_EQ(lab.engine().policy().teams.size(), 1);
}

TEST(Amend, MovesAWaitingJobToItsNewPlace) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 4);
  const JobId large = lab.submit("a", 8);
  Job smaller = *lab.engine().find(large);
  smaller.request.resources.gpus = 4_gpus;
  lab.engine().amend(smaller, lab.after(5min).now());
  EXPECT_EQ(lab.after(0s).start_of(large), 5min);
}

}  // namespace
}  // namespace allot::lab
