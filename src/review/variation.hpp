// On a busy cluster a schedule is chaotic: a job that comes a few seconds later lands elsewhere, and days of waits
// change. Replays that differ by no more than that show how much of a difference is chance.
#pragma once

#include <chrono>
#include <vector>

#include "review/trial.hpp"

namespace allot::review {

/// A perturbed job arrives less than this much later.
inline constexpr Duration most_perturbation = std::chrono::minutes{1};

/// A workload with its growth and, unless the variant is 0, perturbed. The same variant always has the same jobs,
/// and each grows by copying other ones.
class Variation {
 public:
  Variation(const Workload& original, int variant);
  Variation(const Variation&) = delete;
  Variation& operator=(const Variation&) = delete;
  ~Variation() = default;

  [[nodiscard]] const Workload& workload() const { return workload_; }

 private:
  std::vector<TraceJob> trace_;
  std::vector<DemandRecord> demand_;
  Workload workload_;
};

}  // namespace allot::review
