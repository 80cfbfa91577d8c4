// Forecasts each job's duration from the jobs that had finished by then, and compares that with the truth.
// usage: durations JOBS.csv. Each job is taken to start when it is submitted.

#include "planner/online/durations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "formats/jobs_file.hpp"
#include "formats/table.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;

/// How old a job is when it is asked about.
constexpr std::array<Duration, 3> ages{0s, 10min, 1h};

class Errors {
 public:
  void note(Duration forecast, Duration truth) {
    const double doublings = std::abs(std::log2(in_seconds(forecast) / in_seconds(truth)));
    sum_ += doublings;
    close_ += doublings <= 1 ? 1 : 0;
    ++count_;
  }

  [[nodiscard]] int count() const { return count_; }
  /// The geometric mean of the factors by which it was off.
  [[nodiscard]] std::string factor() const { return fmt::format("{:.2f}", std::exp2(sum_ / std::max(count_, 1))); }
  [[nodiscard]] std::string close() const { return fmt::format("{:.1f}%", 100.0 * close_ / std::max(count_, 1)); }

 private:
  double sum_ = 0;
  int close_ = 0;
  int count_ = 0;
};

std::vector<std::string> row_for(const std::vector<TraceJob>& trace, Duration age) {
  DurationForecast forecast;
  std::multimap<Time, const TraceJob*> unfinished;
  for (const TraceJob& job : trace) unfinished.emplace(job.submit + job.duration, &job);
  Errors ours;
  Errors naive;
  for (const TraceJob& job : trace) {
    if (job.duration <= age) continue;
    for (auto next = unfinished.begin(); next->first <= job.submit + age; next = unfinished.erase(next)) {
      forecast.learn(next->second->request, next->second->duration);
    }
    ours.note(forecast.remaining(job.request, age), job.duration - age);
    naive.note(forecast.naively_remaining(job.request, age), job.duration - age);
  }
  return {to_string(age), std::to_string(ours.count()), ours.factor(), naive.factor(), ours.close(), naive.close()};
}

}  // namespace
}  // namespace allot

int main(int count, char** words) try {
  if (count != 2) {
    std::fputs("usage: durations JOBS.csv\n", stderr);
    return 2;
  }
  std::vector<allot::TraceJob> trace = allot::read_jobs(words[1], {}).jobs;
  std::ranges::stable_sort(trace, {}, &allot::TraceJob::submit);
  allot::Table table{{"age", "jobs", "off by a factor of", "naive", "within a factor of 2", "naive"}};
  for (const allot::Duration age : allot::ages) table.add(allot::row_for(trace, age));
  fmt::print("{}", table.render());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
