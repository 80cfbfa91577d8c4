// The demand inventory: what projects say that they will need, against what the cluster can give.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/history.hpp"
#include "model/need.hpp"

namespace allot {

enum class Verdict : std::uint8_t {
  fits,
  met,      ///< It has used all its hours.
  overdue,  ///< Its deadline has passed, and it has not.
  no_such_gpus,
  not_cleared,  ///< For its data label.
  too_wide,     ///< It wants more GPUs at once than suit it.
  too_late,     ///< Even alone it could not finish.
  crowded_out,  ///< By the needs that are due no later.
};

template <>
inline constexpr auto names<Verdict> = std::to_array<std::string_view>(
    {"fits", "met", "overdue", "no-such-gpus", "not-cleared", "too-wide", "too-late", "crowded-out"});

struct NeedUse {
  GpuTime time{};
  Gpus peak;
};

struct NeedOutlook {
  Need need;
  std::optional<NeedUse> use;  ///< Unknown without a history.
  GpuTime left{};
  GpuTime capacity{};  ///< Of the GPUs that suit it, until its deadline.
  GpuTime lacking{};   ///< Of what is left.
  Verdict verdict = Verdict::fits;
  std::string text;
};

/// Needs that together want more of some GPUs than those can give.
struct Shortage {
  std::vector<std::int64_t> needs;
  Time until;
  GpuTime wanted{};
  GpuTime lacking{};
  std::string text;
};

/// GPUs of one model, memory and data labels, until the last deadline.
struct GpuStock {
  Node like;  ///< Any of their nodes.
  Gpus gpus;
  GpuTime time{};
  GpuTime needed{};
};

struct UnstatedUse {
  std::string project;
  std::string team;
  GpuTime time{};
};

struct DemandInventory {
  Time as_of;
  Time until;                      ///< The last deadline, if that is later.
  std::vector<NeedOutlook> needs;  ///< By deadline, which is the order in which they are served.
  std::vector<Shortage> shortages;
  std::vector<GpuStock> stocks;
  std::vector<UnstatedUse> unstated;
};

/// What needs are compared with.
struct InventoryBasis {
  Time now;
  const Cluster& cluster;          ///< With the outages that are known.
  const Policy* policy = nullptr;  ///< For its clock, and who is cleared for which data.
  const History* past = nullptr;
};

/// A need fits if some division of the GPUs' time gives it the hours that it has left, and those due before it what
/// they got. That is a bound: it knows nothing of shares, limits, budgets or the shapes of jobs.
DemandInventory take_inventory(std::vector<Need> needs, const InventoryBasis& basis);

}  // namespace allot
