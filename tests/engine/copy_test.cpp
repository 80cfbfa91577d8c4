// A copy of an engine shares most of its memory with the original at first, and yet goes its own way.
#include <future>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

constexpr int jobs_of_many_users = 200;

/// Its jobs and accounts fill several pages.
Lab with_many_users() {
  Lab lab{{.nodes = 2, .teams = {{.path = "a", .guarantee = always(8)}, {"b"}}}};
  for (int job = 0; job < jobs_of_many_users; ++job) {
    lab.submit(job % 3 == 0 ? "a" : "b", 1 << (job % 4), 20min + 1min * job,
               {.user = "user-" + std::to_string(job % 90), .priority = job % 5});
  }
  return lab;
}

/// Every run, after one more job of that team.
auto future_of(Lab& lab, const std::string& team) {
  const JobId last = lab.submit(team, 8, 5h, {.user = "newcomer", .priority = 9});
  lab.after(days{1});
  std::vector<std::tuple<JobId, Time, std::optional<Time>>> runs;
  for (int job = 1; job <= number(last); ++job) {
    for (const Run& run : lab.runs_of(JobId{job})) runs.emplace_back(run.job, run.start, run.end);
  }
  return runs;
}

auto future_without_a_copy(const std::string& team) {
  Lab lab = with_many_users();
  return future_of(lab, team);
}

TEST(Copy, AndItsOriginalDecideApartOnTwoThreads) {
  Lab original = with_many_users();
  auto of_copy = std::async(std::launch::async, [copy = original]() mutable { return future_of(copy, "b"); });
  EXPECT_EQ(future_of(original, "a"), future_without_a_copy("a"));
  EXPECT_EQ(of_copy.get(), future_without_a_copy("b"));
  EXPECT_NE(future_without_a_copy("a"), future_without_a_copy("b"));
}

TEST(Copy, KeepsWhatItWasGivenWhenTheOriginalHasMovedOnAndGone) {
  std::optional<Lab> original = with_many_users();
  Lab copy = *original;
  future_of(*original, "a");
  original.reset();
  EXPECT_EQ(copy.engine().jobs().size(), jobs_of_many_users);
  EXPECT_EQ(future_of(copy, "b"), future_without_a_copy("b"));
}

}  // namespace
}  // namespace allot::lab
