#include "engine/shortcuts/shortlist.hpp"

#include <algorithm>
#include <tuple>

#include "engine/shortcuts/sieve.hpp"

namespace allot::engine {
namespace {

constexpr std::size_t first_length = 256;

template <typename Visit>
void for_each_leaf_with_runs(const Ledger& ledger, const Account& account, const Visit& visit) {
  if (account.holdings.empty()) return;
  if (account.children.empty()) visit(account);
  for (const AccountIndex child : account.children) for_each_leaf_with_runs(ledger, ledger[child], visit);
}

}  // namespace

auto Shortlist::is_dearer() const {
  const bool reclaims = job_.guaranteed_levels > 0 || job_.tier > Tier::normal;
  const auto guess = [reclaims, now = state_.now(), age = state_.layout()[job_.entry->team].reclaim_age](Suspect one) {
    const Holding& run = *one.holding;
    Time ready = std::max(now, reclaims ? std::min(run.minimum_ends, run.start + age) : run.minimum_ends);
    if (run.cannot_save && ready > run.start + default_max_loss) ready = run.limit_ends;
    const bool is_cut_short = run.minimum_ends > ready;
    return std::tuple{ready,       run.is_replica,        is_cut_short,    run.is_precious,
                      run.charged, -one.fair_share_usage, -number(run.run)};
  };
  return [guess](Suspect a, Suspect b) { return guess(a) > guess(b); };
}

Shortlist::Shortlist(const State& state, const Candidate& job, Time horizon)
    : state_{state}, job_{job}, horizon_{horizon} {
  if (!job.charged()) return;
  const Ledger& ledger = state.ledger();
  for (const AccountIndex own : job.owner->path) {
    for (const AccountIndex sibling : ledger.siblings(ledger[own])) {
      if (sibling != own || own == job.owner->path.back()) sift(ledger[sibling]);
    }
  }
  if (suspects_.size() > first_length) std::ranges::make_heap(suspects_, is_dearer());
  widen();
}

bool Shortlist::widen() {
  const std::size_t before = victims_.size();
  const std::size_t length = std::max(first_length, 4 * before);
  const bool must_choose = before + suspects_.size() > length;
  const Absent nobody;
  for (; !suspects_.empty() && victims_.size() < length; suspects_.pop_back()) {
    if (must_choose) std::ranges::pop_heap(suspects_, is_dearer());
    const LiveRun& run = state_[suspects_.back().holding->run];
    const std::optional<PreemptionRight> right = right_to_preempt(state_, job_, run, nobody);
    if (right && right->from <= horizon_) victims_.push_back({&run, *right});
  }
  return victims_.size() > before;
}

void Shortlist::sift(const Account& branch) {
  Sieve sieve{state_, job_, branch, horizon_};
  const bool asks_all = state_.mode() == Mode::plain || job_.may_move;
  const bool some_may_leave = horizon_ > state_.now() && branch.runs_with_time_limits > 0;
  if (!asks_all && !some_may_leave && !sieve.may_pass_any()) return;
  const FairShareUsage fair_share_usage = state_.shares().fair_share_usage(branch);
  if (asks_all || some_may_leave || !sieve.passes_only_loans()) {
    for (const Holding& holding : branch.holdings) {
      const bool leaves = holding.limit_ends < never && holding.limit_ends <= horizon_;
      if (asks_all || leaves || sieve.passes(holding)) suspects_.push_back({&holding, fair_share_usage});
    }
    return;
  }
  for_each_leaf_with_runs(state_.ledger(), branch, [&](const Account& leaf) {
    for (const Holding& holding : digest_of(state_, leaf).on_loan) {
      if (sieve.is_too_young(holding)) break;
      if (sieve.passes(holding)) suspects_.push_back({&holding, fair_share_usage});
    }
  });
}

}  // namespace allot::engine
