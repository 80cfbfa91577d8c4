#include "planner/online/durations.hpp"

#include <gtest/gtest.h>

#include "engine/lab.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;

JobRequest by(std::string user, std::string name = "") {
  return {.name = std::move(name), .team = "a", .user = std::move(user)};
}

void learn_often(DurationForecast& forecast, const JobRequest& request, Duration ran, int times = 5) {
  for (; times > 0; --times) forecast.learn(request, ran);
}

TEST(Durations, AreAnHourOrAsLongAgainWithNothingToGoBy) {
  EXPECT_EQ(DurationForecast{}.remaining(by("ada"), 0s), 1h);
  EXPECT_EQ(DurationForecast{}.remaining(by("ada"), 5h), 5h);
}

TEST(Durations, FollowTheUserWhereTheNaiveForecastFollowsTheTeam) {
  DurationForecast forecast;
  learn_often(forecast, by("ada"), 6h);
  learn_often(forecast, by("lin"), 1min, 20);
  EXPECT_EQ(forecast.remaining(by("ada"), 0s), 6h);
  EXPECT_EQ(forecast.naively_remaining(by("ada"), 0s), 1min);
  EXPECT_EQ(forecast.remaining(by("newcomer"), 0s), 1min);
}

TEST(Durations, KnowTheJobsOfASweepByTheirNames) {
  DurationForecast forecast;
  learn_often(forecast, by("ada", "train-1"), 6h);
  learn_often(forecast, by("ada", "eval-1"), 1min, 2);
  learn_often(forecast, by("lin"), 1min);
  EXPECT_EQ(forecast.remaining(by("ada", "train-27"), 0s), 6h);
  EXPECT_EQ(forecast.remaining(by("ada", "eval-27"), 0s), 1min);
}

TEST(Durations, LeaveOutThePastJobsThatARunHasOutlasted) {
  DurationForecast forecast;
  learn_often(forecast, by("ada"), 6h, 1);
  learn_often(forecast, by("ada"), 1min, 20);
  EXPECT_EQ(forecast.remaining(by("ada"), 0s), 1min);
  EXPECT_EQ(forecast.remaining(by("ada"), 2h), 4h);
}

TEST(Durations, LearnNothingFromReplicas) {
  DurationForecast forecast;
  learn_often(forecast, {.team = "a", .service = "chat"}, 20h);
  EXPECT_EQ(forecast.remaining(by("ada"), 0s), 1h);
}

TEST(Durations, ForgetTheKindsOfJobThatHaveLongBeenGone) {
  DurationForecast forecast;
  learn_often(forecast, {.team = "gone"}, 6h);
  for (int user = 0; user < 11'000; ++user) forecast.learn(by(std::to_string(user)), 1min);
  EXPECT_EQ(forecast.remaining({.team = "gone"}, 0s), 1h);
  EXPECT_EQ(forecast.remaining(by("ada"), 0s), 1min);
}

}  // namespace
}  // namespace allot
