#include "engine/queue/queue_order.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace allot::engine {
namespace {

constexpr auto rank_of_front = [](const auto& front) -> const RankInTeam& { return front.rank.in_team; };

}  // namespace

auto QueueOrder::comes_later() const {
  return [this](std::size_t a, std::size_t b) { return branches_[a].place > branches_[b].place; };
}

QueueOrder::QueueOrder(const State& state, PoolIndex pool) : state_{state}, branches_(1) {
  std::map<AccountIndex, std::size_t> places;
  for (const AccountIndex leaf : state.queue().leaves(pool)) {
    std::size_t index = 0;
    for (const AccountIndex account : state.ledger()[leaf].path) {
      const auto [place, is_new] = places.try_emplace(account, branches_.size());
      if (is_new) {
        branches_[index].children.push_back(branches_.size());
        branches_.push_back({.account = account, .level = branches_[index].level + 1});
      }
      index = place->second;
    }
    for (const auto& [key, job_class] : state.queue().job_classes(leaf))
      field(branches_[index], key.owner, job_class, job_class.jobs.front().key.age.job);
  }
  rank(0);
}

std::optional<Candidate> QueueOrder::next() {
  return branches_.front().first ? std::optional{take_first(0)} : std::nullopt;
}

void QueueOrder::field(Branch& leaf, AccountIndex owner, const JobClass& job_class, JobId job) const {
  const Candidate candidate = candidate_for(state_, state_[job], owner);
  leaf.fronts.push_back({candidate, candidate.rank(), &job_class});
  std::ranges::push_heap(leaf.fronts, std::greater{}, rank_of_front);
}

void QueueOrder::rank(std::size_t index) {
  for (const std::size_t child : branches_[index].children) rank(child);
  std::ranges::make_heap(branches_[index].children, comes_later());
  name_first(index);
}

Candidate QueueOrder::take_first(std::size_t index) {
  Branch& branch = branches_[index];
  Candidate job;
  if (branch.children.empty()) {
    std::ranges::pop_heap(branch.fronts, std::greater{}, rank_of_front);
    job = branch.fronts.back().job;
    const JobClass& job_class = *branch.fronts.back().job_class;
    branch.fronts.pop_back();
    if (const auto* behind = job_class.jobs.after(PlaceInClass::of(job.job())))
      field(branch, job.owner->index, job_class, behind->key.age.job);
  } else {
    std::ranges::pop_heap(branch.children, comes_later());
    job = take_first(branch.children.back());
    branches_[branch.children.back()].first ? void(std::ranges::push_heap(branch.children, comes_later()))
                                            : branch.children.pop_back();
  }
  name_first(index);
  return job;
}

void QueueOrder::name_first(std::size_t index) {
  Branch& branch = branches_[index];
  branch.first = branch.fronts.empty() ? std::nullopt : std::optional{branch.fronts.front().rank};
  if (!branch.children.empty()) branch.first = branches_[branch.children.front()].first;
  if (!branch.first || index == 0) return;
  const FairShareUsage usage = state_.shares().fair_share_usage(state_.ledger()[branch.account]);
  branch.place = {branch.first->among_teams(branch.level - 1, usage), branch.first->in_team.age};
}

}  // namespace allot::engine
