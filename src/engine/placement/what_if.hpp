// Takes runs away and puts them back, to see whether a job would fit.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/queue/candidate.hpp"
#include "engine/quota/lending.hpp"

namespace allot::engine {

struct Victim;

/// The runs that a what-if has taken away so far.
class Absent {
 public:
  void add(const LiveRun& run, const Account& owner, Side side);

  [[nodiscard]] bool contains(RunId run) const;
  [[nodiscard]] const std::vector<RunId>& runs() const { return runs_; }
  /// What the account would be charged for without them.
  [[nodiscard]] Gpus charged(const Account& account) const;

 private:
  std::vector<RunId> runs_;
  std::vector<std::pair<AccountIndex, Gpus>> charged_;
};

enum class When : std::uint8_t {
  now,   ///< On what is free and unclaimed.
  soon,  ///< Once the runs that were told to stop have exited.
};

/// The room that one job has, on nodes and under limits, while runs are taken away and put back.
class WhatIf {
 public:
  /// `earmarks` are those that the job has to respect.
  WhatIf(const State& state, const Candidate& job, When when, Earmarks earmarks);

  void remove(const LiveRun& run) { apply(run, Side::in); }
  void put_back(const LiveRun& run) { apply(run, Side::out); }

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const Absent& absent() const { return absent_; }
  /// An account that the job would take over its limit.
  [[nodiscard]] const Account* over_limit() const;
  /// The GPUs that the job would borrow against their owners' terms.
  [[nodiscard]] Gpus overdraft() const { return loans_ ? loans_->overdraft(absent_.runs()) : Gpus{}; }
  [[nodiscard]] bool is_allowed() const { return over_limit() == nullptr && overdraft() == Gpus{}; }
  [[nodiscard]] bool has_room_for(const Placement& placement) const;
  /// What the job would gain from a run's slice, if that were gone: the part that no earmark awaits.
  [[nodiscard]] Resources gain(const LiveRun& run, const Slice& slice) const;

 private:
  void apply(const LiveRun& run, Side side);

  const State& state_;
  Earmarks earmarks_;
  Space space_;
  std::vector<std::pair<AccountIndex, Gpus>> spare_;  ///< Under each limit, with the job counted.
  std::optional<Loans> loans_;
  Absent absent_;
};

/// What would be free of a pool beside the earmarks, if the runs were gone.
FreeGpuCounts free_counts_beside(const State& state, PoolIndex pool, const Earmarks& earmarks,
                                 std::span<const Victim> gone);

/// What a job could still have under an account's limit.
Gpus headroom(const State& state, const Account& account, When when, const Earmarks& earmarks);

/// What a claim needs beyond what its own victims still hold. No other job may start on that.
Placement kept_free(const State& state, const LiveRun& claim);

/// Likewise under an account's limit, for a claim or an earmark of `owner`.
Gpus kept_under_limit(const State& state, AccountIndex account, AccountIndex owner, Gpus gpus,
                      std::span<const RunId> victims);

/// The latest that a claim made now could start.
Time claims_due(const State& state);

}  // namespace allot::engine
