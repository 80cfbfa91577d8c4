// Finds the runs of other teams that a job could hope to preempt, from the team furthest ahead. It only skips what the
// rules would refuse, and a plain engine skips nothing.
#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/queue/candidate.hpp"

namespace allot::engine {

/// The siblings at one level of a job's path.
struct Rivals {
  std::optional<AccountIndex> parent;
  std::optional<AccountIndex> own;  ///< Left out.
  Shares::Bid bid;
  bool needs_a_share = true;
  Duration reclaim_age = unlimited;  ///< At which it may preempt a run that is within its minimum.
};

using Levels = absl::InlinedVector<Rivals, 4>;

Levels rivals_of(const State& state, const Candidate& job);

class Borrowers {
 public:
  /// `horizon` is until when the job would wait.
  Borrowers(const State& state, PoolIndex pool, Time horizon)
      : state_{state}, pool_{pool}, horizon_{horizon}, has_fractions_{state.runs(pool).fractions > 0} {}

  /// Until `visit(run, branch, most)` says true, where `most` is all that the run's branch could lose.
  template <typename Visit>
  [[nodiscard]] bool any_run(const Rivals& rivals, const Visit& visit) const {
    return any_branch(rivals, [&](const Account& branch, const Shares::Allowance& most) {
      return any_run_of(branch, most, rivals.reclaim_age,
                        [&](const LiveRun& run) { return visit(run, branch, most.of_ripe_runs); });
    });
  }

  /// Until `visit(branch, most)` says true.
  template <typename Visit>
  [[nodiscard]] bool any_branch(const Rivals& rivals, const Visit& visit) const {
    const std::vector<Ranking::Borrower> all =
        skips_nothing() ? everybody(rivals.parent) : std::vector<Ranking::Borrower>{};
    const bool is_by_share = rivals.needs_a_share && !skips_nothing();
    for (const auto& [offer, index] :
         (skips_nothing() ? all : state_.ranking(pool_).under(pool_, rivals.parent).borrowers) | std::views::reverse) {
      if (is_by_share && offer <= rivals.bid.after) break;
      state_.count_work(1);
      const Account& branch = state_.ledger()[index];
      if (index == rivals.own || !has_a_ripe_loan(branch, rivals.reclaim_age)) continue;
      Shares::Allowance most = is_by_share ? state_.shares().most_to_lose(branch, rivals.bid) : Shares::Allowance{};
      if (is_by_share && horizon_ <= state_.now()) most.of_young_runs = Gpus{-1};
      if (most.of_ripe_runs >= branch.lightest_run() && visit(branch, is_by_share ? in_whole_gpus(most) : most))
        return true;
    }
    return false;
  }

  /// No more GPUs can be had from them and from best-effort runs, nor from runs that end by the horizon. It stops
  /// counting at `enough`, and counts a run without GPUs as a little.
  [[nodiscard]] Gpus on_offer(std::span<const Rivals> levels, Gpus enough) const;

 private:
  [[nodiscard]] bool skips_nothing() const { return state_.mode() == Mode::plain; }
  [[nodiscard]] Shares::Allowance in_whole_gpus(const Shares::Allowance& most) const;
  [[nodiscard]] bool may_be_on_loan(const Account& branch, const Holding& holding) const;
  [[nodiscard]] bool has_a_ripe_loan(const Account& branch, Duration reclaim_age) const;
  [[nodiscard]] Ranking::FirstLoan first_loan(const Account& branch) const;
  [[nodiscard]] std::vector<Ranking::Borrower> everybody(std::optional<AccountIndex> parent) const;

  /// Of runs that started together the last is the victim, so it comes first. A draw that ended among them would
  /// otherwise give each job the newest node that it had reached, and scatter small jobs over all.
  template <typename Visit>
  [[nodiscard]] static bool any_from_the_oldest(const std::vector<Holding>& holdings, const Visit& visit) {
    for (auto first = holdings.begin(); first != holdings.end();) {
      const auto last =
          std::find_if(first, holdings.end(), [&](const Holding& one) { return one.start != first->start; });
      if (std::ranges::any_of(std::ranges::subrange{first, last} | std::views::reverse, visit)) return true;
      first = last;
    }
    return false;
  }

  /// For a job that can wait, the oldest first. Otherwise those of the lowest priority, and the youngest.
  template <typename Visit>
  [[nodiscard]] bool any_run_of(const Account& branch, const Shares::Allowance& most, Duration reclaim_age,
                                const Visit& visit) const {
    if (!branch.children.empty()) {
      return any_branch({.parent = branch.index, .needs_a_share = false, .reclaim_age = reclaim_age},
                        [&](const Account& child, auto) { return any_run_of(child, most, reclaim_age, visit); });
    }
    const auto offers = [&](const Holding& one) {
      const bool may_do = one.gpus <= (one.minimum_ends <= state_.now() ? most.of_ripe_runs : most.of_young_runs);
      return one.can_be_preempted() && may_do && may_be_on_loan(branch, one) && visit(state_[one.slot]);
    };
    if (horizon_ > state_.now()) return any_from_the_oldest(branch.holdings, offers);
    const auto youngest_first = branch.holdings | std::views::reverse;
    const int lowest = branch.lowest_priority();
    return std::ranges::any_of(youngest_first,
                               [&](const Holding& one) { return one.priority == lowest && offers(one); }) ||
           (branch.priorities.size() > 1 && std::ranges::any_of(youngest_first, [&](const Holding& one) {
              return one.priority != lowest && offers(one);
            }));
  }

  const State& state_;
  PoolIndex pool_;
  Time horizon_;
  bool has_fractions_;
};

}  // namespace allot::engine
