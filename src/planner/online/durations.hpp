// Forecasts how long a job takes, from the jobs most like it that have finished. Its memory is bounded.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "model/job.hpp"
#include "model/recent_durations.hpp"

namespace allot {

class DurationForecast {
 public:
  /// A replica teaches nothing, since it runs for as long as it is wanted.
  void learn(const JobRequest& request, Duration ran);

  /// How much longer a job that has run for `ran` will take.
  [[nodiscard]] Duration remaining(const JobRequest& request, Duration ran) const;
  /// The naive forecast: by the median of the team's latest jobs, which are what the queue's estimates draw on.
  [[nodiscard]] Duration naively_remaining(const JobRequest& request, Duration ran) const;

 private:
  /// Jobs that are alike: in team, user, name, GPUs and time limit, or in the first few of those.
  struct Kind {
    int detail = 0;
    std::string team;
    std::string user;
    std::string name;
    Gpus gpus;
    std::optional<Duration> time_limit;

    friend auto operator<=>(const Kind&, const Kind&) = default;
  };
  struct Record {
    RecentDurations latest;
    std::size_t last_used = 0;
  };

  static Kind kind_of(const JobRequest& request, int detail);
  void forget_the_oldest();

  std::map<Kind, Record> records_;
  std::size_t learnt_ = 0;
};

}  // namespace allot
