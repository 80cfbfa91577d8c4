// Large jobs in a pool whose runs can be protected. Whole nodes are then slow to clear, and stand idle meanwhile, so
// these rules trade idle GPUs against shares. None of them acts while every run saves when it is told to stop.
// The constants were chosen on crowded replays; docs/figures.md has what they give.
#pragma once

#include "engine/queue/candidate.hpp"
#include "engine/state/live_earmark.hpp"

namespace allot::engine {

/// Whether GPUs that come free may be earmarked for the job while it waits for protected runs with no end in sight.
bool may_outwait(const State& state, const Candidate& job);

/// How much further behind than usual a team must be, before its job on several nodes begins to wait for the run.
GpuTime margin_to_gather(const State& state, const Candidate& job, const LiveRun& run, const Account& behind);
/// How much further ahead than usual the team of a run on several nodes must be, since it is hard to bring back.
GpuTime margin_to_scatter(const State& state, const LiveRun& run);

/// Small runs that can be protected would spread over the nodes and keep them for ever, each following another. So the
/// earmark of a job that needs whole nodes also keeps such runs from making other nodes harder to clear.
class KeptClearable {
 public:
  /// Nothing if the earmark keeps no node from the job.
  static std::optional<KeptClearable> by(const State& state, const Candidate& job, const LiveEarmark& earmark);

  [[nodiscard]] bool contains(NodeIndex node) const;

 private:
  KeptClearable(const State& state, const Choices& choices) : state_{&state}, choices_{&choices} {}

  const State* state_;
  const Choices* choices_;  ///< Of the earmarked job.
  bool saves_ = false;
  bool is_rigid_ = false;
  bool is_far_ahead_ = false;
};

}  // namespace allot::engine
