// The parts of a policy in plain words, for summaries and for what has changed.
#pragma once

#include <string>

#include "model/policy.hpp"

namespace allot {

/// "16", "25%", or "24 mon-fri 08:00-20:00, else 8". Nothing if there are no rules.
std::string describe(const Amount& rules, const Zone& zone);

/// "5000 GPU-hours per month, then best-effort".
std::string describe(const Budget& budget, const Zone& zone);

/// "h-1, h-2 for product from 2027-03-01 09:00 until 2027-03-02 09:00".
std::string describe(const Reservation& reservation, const Zone& zone);

/// "1 to 32 replicas of 1 GPU for product, each meeting a demand of 50 after 10m".
std::string describe(const Service& service);

/// "planned 8h ahead in steps of 10m".
std::string describe(const Planning& planning);

/// Without the unit: "5000", "0.5".
std::string format_gpu_hours(GpuTime time);

}  // namespace allot
