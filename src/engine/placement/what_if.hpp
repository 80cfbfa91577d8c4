// Takes runs away and puts them back, to see whether a job would fit.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/queue/candidate.hpp"
#include "engine/quota/lending.hpp"

namespace allot::engine {

/// The runs that a what-if has taken away so far.
class Absent {
 public:
  void add(const LiveRun& run, const Account& owner, Side side);

  [[nodiscard]] bool contains(RunId run) const { return std::ranges::binary_search(runs_, run); }
  [[nodiscard]] const std::vector<RunId>& runs() const { return runs_; }
  /// The account's own figures, without them.
  [[nodiscard]] Gpus charged(const Account& account) const { return account.charged - gone_from(account).charged; }
  [[nodiscard]] Gpus weight(const Account& account) const { return account.weight - gone_from(account).weight; }

 private:
  struct Gone {
    AccountIndex account{};
    Gpus charged;
    Gpus weight;
  };

  [[nodiscard]] Gone gone_from(const Account& account) const;

  std::vector<RunId> runs_;
  std::vector<Gone> gone_;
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
  [[nodiscard]] bool has_room_for(const Placement& placement) const {
    return is_allowed() && space_.has_room_for(placement);
  }
  /// What the job would gain from a run's slice, if that were gone: the part that no earmark awaits.
  [[nodiscard]] Slice gain(const LiveRun& run, const Slice& slice) const;

 private:
  void apply(const LiveRun& run, Side side);

  const State* state_;
  PoolIndex pool_;
  Earmarks earmarks_;
  Space space_;
  std::vector<std::pair<AccountIndex, Gpus>> spare_;  ///< Under each limit, with the job counted.
  std::optional<Loans> loans_;
  Absent absent_;
};

/// What a job could still have under an account's limit.
Gpus headroom(const State& state, const Account& account, When when, const Earmarks& earmarks);

/// Counts what a run holds towards what a job is to get on the same node, and returns how much of it the job needs.
/// `kept` is what the job needs beyond such runs. A shared GPU comes free only as a whole, so the rest of it is kept.
Slice count_towards(Placement& kept, const Slice& in_use, const Room& room);

/// What a claim needs beyond what its own victims still hold. No other job may start on that.
Placement kept_free(const State& state, const LiveRun& claim);

/// Likewise under an account's limit, for a claim or an earmark of `owner`.
Gpus kept_under_limit(const State& state, AccountIndex account, AccountIndex owner, Gpus gpus,
                      std::span<const RunId> victims);

/// Likewise for all the claims under an account that has a limit.
Gpus kept_for_claims(const State& state, const Account& account, std::optional<RunId> older_than = std::nullopt);

/// The latest that a claim made now could start.
Time claims_due(const State& state);

}  // namespace allot::engine
