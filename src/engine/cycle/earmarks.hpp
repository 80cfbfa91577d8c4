// Finds GPUs to earmark for a job, and keeps the earmarks of a pool true.
#pragma once

#include <optional>

#include "engine/placement/allocator.hpp"

namespace allot::engine {

/// Nothing, unless the job only has to wait, and either a guarantee or its place in the queue gives it the right.
/// One that has an earmark in another pool gets another only where nobody waits, and if that is sooner.
std::optional<LiveEarmark> seek_earmark(const State& state, const Candidate& job);

/// Whether `seek_earmark` would search at all, for a job that has none in the pool.
bool may_seek_earmark(const State& state, const Candidate& job);

/// Whether a job that has one by its guarantee looks for nothing sooner than that, but for free GPUs.
bool waits_for_its_earmark(const State& state, const Entry& entry, const Account& owner);

/// After a turn of one of the account's jobs, which may have used a guarantee that earmarks count on.
void stir_overdrawn_guarantees(State& state, const Account& owner);

struct Reviews {
  std::size_t in_a_crowd = 0;
  bool are_left = false;
};

/// An earmark stays as it is while it holds. Its own nodes are searched again with those on which room has come free,
/// and the whole pool at each tick. In a crowd, it reviews a few of those that have been stirred.
Reviews review_earmarks(State& state, PoolIndex pool);

}  // namespace allot::engine
