// What one job would do if it had its turn now.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/placement/allocator.hpp"

namespace allot::engine {

struct Turn {
  enum class Move : std::uint8_t {
    start,
    claim,
    earmark,
    step_back,  ///< It is within guarantee, but its team's first job is not. The team waits for its share's turn.
    rest,       ///< Its team has a guarantee to spare, and no job that can do anything with it. See `State::rest`.
  };

  Candidate job;
  Move move = Move::start;
  Allocation allocation;
  std::vector<LiveEarmark> earmarks;  ///< Its own, or those of the runs that its claim moves.
};

/// Nothing, if it would go on waiting as it is.
std::optional<Turn> turn_of(const State& state, const Candidate& job);

/// In a planned pool. `due` is whether the plan starts it now.
std::optional<Turn> turn_in_plan(const State& state, const Candidate& job, const ActivePlan::Bounds& bounds, bool due);

/// For a job that has a choice of pools. The lower is the better.
Grade grade(const State& state, const Turn& turn);

/// Starts the job, stops its victims, or earmarks its GPUs.
void take(State& state, const Turn& turn, Decisions& decisions);

}  // namespace allot::engine
