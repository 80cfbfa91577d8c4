// An earmark: GPUs kept for a job that only has to wait for minimum runtimes, saves or time limits. It lasts until the
// job starts, or until cycle/earmarks.hpp finds that it no longer holds.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/queue/rank.hpp"
#include "engine/state/live_run.hpp"

namespace allot::engine {

/// Some of a pool's earmarks against starvation.
using EarmarkMask = std::uint64_t;

struct LiveEarmark {
  enum class Ground : std::uint8_t {
    starvation,  ///< The job is the first in the queue that waits for these nodes.
    guarantee,   ///< Its victims will soon be `reclaim_after` old.
    move,        ///< Its run is being moved here.
  };
  struct Awaited {
    RunId run{};
    Slice slice;
  };

  JobId job{};
  AccountIndex owner{};
  Gpus gpus;
  Rank rank;                 ///< Its job's, as of the last review.
  KindMask whole_kinds = 0;  ///< Of the nodes that its job could use.
  Ground ground = Ground::starvation;
  bool is_late = false;  ///< It waits for runs that no guarantee can hurry, so no other guarantee is to wait for it.
  Time until;            ///< `never` if it waits for protected runs with no end in sight.
  Time made;             ///< When the whole pool was last searched for it.
  std::vector<RunId> victims;  ///< In the order in which they are judged.
  std::vector<RunId> unsaved;  ///< Those whose unsaved work it waits for.
  // The GPUs that it keeps are the sum of these two.
  std::vector<Awaited> awaited;  ///< By run.
  Placement kept_free;
  std::vector<NodeIndex> nodes;  ///< Where the job would lie, or something is kept for it. In order.
  std::vector<NodeIndex> freed;  ///< Where a run has since gone or saved, so that the job may do better.
  bool is_stirred = false;       ///< Something that it rests on has changed since its last review.
  bool was_missed = false;       ///< Its job has had its turn since it came due, in vain.
  EarmarkMask bit = 0;           ///< Of one against starvation. Those beyond the mask's width have none.

  [[nodiscard]] std::size_t guaranteed_levels() const { return is_late ? 0 : rank.guaranteed_levels; }
  /// By a guarantee, or to a run that is moved.
  [[nodiscard]] bool is_owed() const { return ground != Ground::starvation || guaranteed_levels() > 0; }
  /// What is left of a run's slice for others, once the run has gone.
  [[nodiscard]] Resources unawaited(RunId run, NodeIndex node, Resources left) const;
};

/// Earmarks that bind some jobs.
struct BindingEarmarks {
  EarmarkMask against_starvation = 0;
  Time gone = Time::min();  ///< When the jobs could be gone. Any other earmark binds if it is due sooner.

  [[nodiscard]] bool has(const LiveEarmark& one) const {
    if (one.ground == LiveEarmark::Ground::starvation) return (against_starvation & one.bit) != 0;
    return gone > (one.ground == LiveEarmark::Ground::move ? Time::min() : one.until);
  }
  friend bool operator==(const BindingEarmarks&, const BindingEarmarks&) = default;
};

/// Some of one pool's, in its order.
using Earmarks = std::vector<const LiveEarmark*>;

Earmark stored_form(const Layout& layout, PoolIndex pool, const LiveEarmark& earmark);
/// Without its owner and size.
LiveEarmark live_form(const Layout& layout, const Earmark& earmark);

}  // namespace allot::engine
