#include "engine/queue/queue_order.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "engine/shortcuts/triage.hpp"

namespace allot::engine {
namespace {

/// A start only ever takes these away, so any other job of another team keeps its rank in its own.
bool is_privileged(const Candidate& job) {
  return job.guaranteed_levels > 0 || job.express || job.tier > Tier::normal || job.fits_reservation;
}

}  // namespace

auto QueueOrder::comes_later() const {
  return [this](std::size_t a, std::size_t b) { return branches_[a].rank > branches_[b].rank; };
}

QueueOrder::QueueOrder(const State& state, PoolIndex pool, Triage* triage)
    : state_{state}, pool_{pool}, triage_{triage}, branches_(1) {
  const auto& queues = state.queue(pool).by_leaf();
  if (queues.empty()) return;
  branches_.reserve(2 * queues.size());
  Table<AccountIndex, std::size_t> places{state.ledger().accounts().size()};
  for (const auto& [leaf, job_classes] : queues) {
    std::size_t index = 0;
    for (const AccountIndex account : state.ledger()[leaf].path) {
      if (places[account] == 0) {
        places[account] = branches_.size();
        branches_[index].children.push_back(branches_.size());
        branches_.push_back({.account = account, .level = branches_[index].level + 1});
      }
      index = places[account];
    }
    branches_[index].unopened = &job_classes;
    if (!is_ranked_by_usage(state.ledger()[leaf])) open(branches_[index], /*with_charged=*/true);
  }
  rank(0, nullptr);
}

std::optional<Candidate> QueueOrder::first() {
  while (const std::optional<std::size_t> winner = branches_.front().winner) {
    if (branches_[*winner].unopened == nullptr) return branches_[*winner].fronts.back();
    // Tied teams take turns by age, and a start between two of a team's turns could give it hope.
    const bool is_hopeless =
        triage_ != nullptr && !is_lead_tied() && triage_->is_hopeless(state_.ledger()[branches_[*winner].account]);
    change_winner(0, [&](Branch& leaf) { open(leaf, !is_hopeless); });
  }
  return std::nullopt;
}

void QueueOrder::next() {
  change_winner(0, [this](Branch& leaf) {
    const Candidate job = leaf.fronts.back();
    leaf.fronts.pop_back();
    const std::optional<JobId> behind = state_.queue(pool_).behind(leaf.account, job.owner->index, *job.entry);
    if (!behind) return;
    const Candidate follower = candidate_for(state_, state_[*behind], job.owner->index);
    leaf.fronts.insert(std::ranges::lower_bound(leaf.fronts, rank_in_team(follower), std::greater{}, rank_in_team),
                       follower);
  });
}

void QueueOrder::skip_job_class() {
  change_winner(0, [](Branch& leaf) { leaf.fronts.pop_back(); });
}

void QueueOrder::reorder(const Account& mover) {
  if (triage_ != nullptr) triage_->forget();
  rank(0, &mover);
}

bool QueueOrder::is_ranked_by_usage(const Account& leaf) const {
  const auto has_guarantee_left = [&](AccountIndex index) {
    const Account& account = state_.ledger()[index];
    return account.charged < account.guarantee &&
           (index != leaf.index || digest_of(state_, leaf).smallest <= account.guarantee - account.charged);
  };
  return state_.mode() == Mode::fast && !state_.timeline().has_open_reservation(leaf.team) &&
         std::ranges::none_of(leaf.path, has_guarantee_left) && !digest_of(state_, leaf).has_privileges;
}

bool QueueOrder::is_lead_tied() const {
  for (const Branch* branch = &branches_.front(); !branch->children.empty();) {
    const Branch& leader = branches_[branch->children.front()];
    for (const std::size_t rival : branch->children | std::views::drop(1) | std::views::take(2)) {
      if (branches_[rival].rank.fair_share_usage == leader.rank.fair_share_usage) return true;
    }
    branch = &leader;
  }
  return false;
}

void QueueOrder::open(Branch& leaf, bool with_charged) {
  const Queue::JobClasses& job_classes = *std::exchange(leaf.unopened, nullptr);
  if (!with_charged && !digest_of(state_, state_.ledger()[leaf.account]).has_best_effort) return;
  leaf.fronts.reserve(job_classes.size());
  for (const auto& [likeness, job_class] : job_classes) {
    if (!with_charged && likeness.tier != Tier::best_effort) continue;
    leaf.fronts.push_back(candidate_for(state_, state_[job_class.begin()->job], likeness.owner));
  }
  std::ranges::sort(leaf.fronts, std::greater{}, rank_in_team);
}

template <typename Change>
void QueueOrder::change_winner(std::size_t index, const Change& in_leaf) {
  std::vector<std::size_t>& children = branches_[index].children;
  if (children.empty()) {
    in_leaf(branches_[index]);
  } else {
    std::ranges::pop_heap(children, comes_later());
    change_winner(children.back(), in_leaf);
    branches_[children.back()].winner ? void(std::ranges::push_heap(children, comes_later())) : children.pop_back();
  }
  name_winner(index);
}

/// Without a mover, it ranks the whole branch, whose fronts are new.
void QueueOrder::rank(std::size_t index, const Account* mover) {
  Branch& branch = branches_[index];
  if (mover != nullptr) {
    for (Candidate& job : branch.fronts) job = candidate_for(state_, *job.entry, job.owner->index);
    std::ranges::sort(branch.fronts, std::greater{}, rank_in_team);
  }
  branch.has_privileges = std::ranges::any_of(branch.fronts, is_privileged);
  for (const std::size_t child : branch.children) {
    const Branch& below = branches_[child];
    const bool may_change = mover == nullptr || below.has_privileges || mover->counts_in(below.account);
    if (may_change || state_.mode() == Mode::plain) rank(child, mover);
    branch.has_privileges |= below.has_privileges;
  }
  std::ranges::make_heap(branch.children, comes_later());
  name_winner(index);
}

void QueueOrder::name_winner(std::size_t index) {
  Branch& branch = branches_[index];
  branch.winner = branch.fronts.empty() && branch.unopened == nullptr ? std::nullopt : std::optional{index};
  if (!branch.children.empty()) branch.winner = branches_[branch.children.front()].winner;
  if (!branch.winner || index == 0) return;
  const Branch& leaf = branches_[*branch.winner];
  branch.rank =
      leaf.unopened == nullptr
          ? rank_among_teams(state_, leaf.fronts.back(), branch.level - 1)
          : RankAmongTeams{.fair_share_usage = state_.shares().fair_share_usage(state_.ledger()[branch.account]),
                           .age = {Time::min()}};
}

}  // namespace allot::engine
