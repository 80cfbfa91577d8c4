#include "engine/line.hpp"

#include <algorithm>
#include <functional>

namespace allot::engine {

Line::Line(const State& state, PoolIndex pool) : state_{state}, pool_{pool}, branches_(1) {
  for (const auto& [leaf, lanes] : state.queue(pool).by_leaf()) {
    std::vector<Contender>& fronts = branches_[branch_for(state.ledger()[leaf])].fronts;
    fronts.reserve(lanes.size());
    for (const auto& [likeness, lane] : lanes) {
      fronts.push_back({.entry = &state[lane.begin()->job], .owner = &state.ledger()[likeness.owner]});
    }
  }
  reorder();
}

std::size_t Line::branch_for(const Account& leaf) {
  std::size_t index = 0;
  for (const AccountIndex account : leaf.path) {
    const std::vector<std::size_t>& children = branches_[index].children;
    const auto found =
        std::ranges::find(children, account, [&](std::size_t child) { return branches_[child].account; });
    if (found != children.end()) {
      index = *found;
      continue;
    }
    branches_[index].children.push_back(branches_.size());
    branches_.push_back({.account = account, .parent = index, .level = branches_[index].level + 1});
    index = branches_.size() - 1;
  }
  return index;
}

std::optional<Contender> Line::first() const {
  const std::optional<std::size_t> leaf = branches_.front().winner;
  return leaf ? std::optional{branches_[*leaf].fronts.back()} : std::nullopt;
}

void Line::next() {
  const std::size_t leaf = branches_.front().winner.value();
  std::vector<Contender>& fronts = branches_[leaf].fronts;
  const Contender job = fronts.back();
  fronts.pop_back();
  if (const auto behind = state_.queue(pool_).behind(branches_[leaf].account, job.owner->index, *job.entry)) {
    const Contender follower = contender(state_, state_[*behind], job.owner->index);
    fronts.insert(std::ranges::lower_bound(fronts, rank_in_team(follower), std::greater{}, rank_in_team), follower);
  }
  play_upwards(leaf);
}

void Line::skip_lane() {
  const std::size_t leaf = branches_.front().winner.value();
  branches_[leaf].fronts.pop_back();
  play_upwards(leaf);
}

void Line::reorder() {
  for (std::size_t index = branches_.size(); index-- > 0;) {
    std::vector<Contender>& fronts = branches_[index].fronts;
    for (Contender& job : fronts) job = contender(state_, *job.entry, job.owner->index);
    std::ranges::sort(fronts, std::greater{}, rank_in_team);
    play(index);
  }
}

void Line::play(std::size_t index) {
  Branch& branch = branches_[index];
  branch.winner = branch.fronts.empty() ? std::nullopt : std::optional{index};
  RankAmongTeams best;
  for (const std::size_t child : branch.children) {
    const std::optional<std::size_t> leaf = branches_[child].winner;
    if (!leaf) continue;
    const RankAmongTeams rank = rank_among_teams(state_, branches_[*leaf].fronts.back(), branch.level);
    if (!branch.winner || rank < best) {
      branch.winner = leaf;
      best = rank;
    }
  }
}

void Line::play_upwards(std::size_t index) {
  for (; index != 0; index = branches_[index].parent) play(index);
  play(0);
}

}  // namespace allot::engine
