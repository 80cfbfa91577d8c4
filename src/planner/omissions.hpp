// Why a plan leaves jobs out.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/names.hpp"
#include "planner/problem.hpp"

namespace allot::planner {

/// Why a job is left out. For all but the last two, every plan leaves it out.
enum class Cause : std::uint8_t {
  deadline,            ///< It would end too late even from its release.
  horizon,             ///< It is released after the last step.
  size,                ///< It needs more GPUs than there are.
  shape,               ///< It is larger than a node, and not of whole nodes.
  blocked,             ///< What cannot move leaves it no room in time.
  outbid_by_deadline,  ///< Up to its deadline, the plan has a better use for the GPUs.
  outbid,
};

struct Omission {
  int job = 0;
  Cause cause = Cause::outbid;
};

/// By cause, and then in the problem's order.
std::vector<Omission> omissions(const Problem& problem, const Plan& plan);

}  // namespace allot::planner

namespace allot {

template <>
inline constexpr auto names<planner::Cause> = std::to_array<std::string_view>(
    {"deadline", "horizon", "size", "shape", "blocked", "outbid-by-deadline", "outbid"});

}  // namespace allot
