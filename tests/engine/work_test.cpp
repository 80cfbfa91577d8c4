// The engine's work, counted in steps, grows no faster than its input.
#include <cstdint>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

struct Size {
  int nodes = 4;
  int teams = 4;
  int users = 1;  ///< Of each team. Several share it fairly.
  int jobs = 120;
};

/// All the jobs arrive at once, and no two are alike.
std::uint64_t work_to_run(const Size& size) {
  constexpr Bytes gibibyte = Bytes{1} << 30U;
  Rig rig{.nodes = 0};
  for (int node = 0; node < size.nodes; ++node)
    rig.cluster.nodes.push_back({.name = "n-" + std::to_string(node), .capacity = {8_gpus, 64 * one, 512 * gibibyte}});
  for (int team = 0; team < size.teams; ++team) {
    rig.teams.push_back({.path = "t-" + std::to_string(team)});
    rig.teams.back().per_user.fair_share = size.users > 1;
  }
  Lab lab{rig};
  for (int job = 0; job < size.jobs; ++job) {
    const int gpus = 1 << (job * 7 / 3 % 4);
    JobRequest request{.user = "u-" + std::to_string(job / size.teams % size.users)};
    request.resources = {.cpus = gpus * (one + (job * 37 % (7 * one))), .memory = gpus * (gibibyte + job)};
    request.priority = job * 13 % 100;
    request.time_limit = 3h + 1s * job;
    lab.submit("t-" + std::to_string(job % size.teams), gpus, 10min + 1s * (job * 541 % 3000), request);
  }
  while (lab.engine().job_count() > 0) lab.after(1h);
  return lab.engine().work();
}

void expect_linear_growth(const Size& small, const Size& ten_times) {
  const std::uint64_t work = work_to_run(small);
  EXPECT_GT(work, small.jobs);
  EXPECT_LE(work_to_run(ten_times), 15 * work);
}

TEST(Work, GrowsWithTheJobs) { expect_linear_growth({}, {.jobs = 1200}); }
TEST(Work, GrowsWithTheTeamsAndTheirJobs) { expect_linear_growth({.teams = 10}, {.teams = 100, .jobs = 1200}); }
TEST(Work, GrowsWithTheUsersAndTheirJobs) { expect_linear_growth({.users = 5}, {.users = 50, .jobs = 1200}); }
TEST(Work, GrowsWithTheWholeSite) {
  expect_linear_growth({.nodes = 8, .teams = 8, .jobs = 200}, {.nodes = 80, .teams = 80, .jobs = 2000});
}

/// On a cluster that has just come back. Each team's first job is beyond its guarantee, and its second within.
std::uint64_t work_to_fill(int teams) {
  Rig rig{.nodes = 2 * teams};
  for (int team = 0; team < teams; ++team)
    rig.teams.push_back({.path = "t-" + std::to_string(team), .guarantee = always(2)});
  for (int node = 1; node <= rig.nodes; ++node) {
    rig.cluster.outages.push_back(
        {.nodes = {"n-" + std::to_string(node)}, .kind = OutageKind::drain, .from = at(0s), .until = at(1min)});
  }
  Lab lab{rig};
  for (const Team& team : rig.teams) {
    lab.submit(team.path, 8, for_ever, {.priority = 1});
    lab.submit(team.path, 2);
  }
  const std::uint64_t before = lab.engine().work();
  EXPECT_EQ(lab.after(2min).engine().runs().size(), 2 * teams);
  return lab.engine().work() - before;
}

TEST(Work, GrowsWithTheTeamsWhoseGuaranteedJobsStandBehindOthers) {
  EXPECT_LE(work_to_fill(100), 15 * work_to_fill(10));
}

/// The pool has just been filled by a borrower, so each job has to wait for `reclaim_after` with an earmark.
std::uint64_t work_to_reclaim(int teams, int jobs_of_each) {
  Rig rig{.nodes = teams * jobs_of_each / 4, .teams = {{"borrower"}}};
  for (int team = 0; team < teams; ++team)
    rig.teams.push_back({.path = "t-" + std::to_string(team), .guarantee = always(jobs_of_each)});
  Lab lab{rig};
  for (int job = 0; job < 8 * rig.nodes; ++job) lab.submit("borrower", 1, for_ever, {.min_runtime = 1h + 1s * job});
  const std::uint64_t before = lab.engine().work();
  std::vector<JobId> jobs(static_cast<std::size_t>(teams) * jobs_of_each);
  for (std::size_t job = 0; job < jobs.size(); ++job) jobs[job] = lab.submit("t-" + std::to_string(job % teams), 1);
  lab.after(10min);
  for (const JobId job : jobs) EXPECT_LE(lab.start_of(job), 10min);
  return lab.engine().work() - before;
}

// Each search has to pass the runs that earlier earmarks await, but none is repeated for another job's turn.
TEST(Work, GrowsNoFasterThanTheSquareOfTheEarmarks) {
  EXPECT_LE(work_to_reclaim(320, 1), 16 * work_to_reclaim(80, 1));
  EXPECT_LE(work_to_reclaim(1, 160), 16 * work_to_reclaim(1, 40));
}

}  // namespace
}  // namespace allot::lab
