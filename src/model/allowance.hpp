// What a team's budget allows in one of its periods.
#pragma once

#include "model/policy.hpp"

namespace allot {

struct Allowance {
  Span period;
  GpuTime amount{};    ///< With the period's top-ups.
  bool counts = true;  ///< Not before a grant begins.
};

/// Of the period that holds `time`. The team must have a budget.
Allowance allowance_of(const Policy& policy, const Team& team, Time time);

/// How much a GPU-hour of the model takes from the budget.
Thousandths weight_of(const Budget& budget, const std::string& model);

}  // namespace allot
