#include "engine/queue/parking.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <absl/container/inlined_vector.h>

#include "engine/preemption/rules.hpp"

namespace allot::engine {
namespace {

using Leader = JobClass::Parking::Leader;

std::vector<Leader> leaders_of(const JobClass& job_class) {
  std::vector<Leader> leaders;
  const auto came_sooner = [&](const Demand& demand) {
    return leaders.empty() || demand.queued_since < leaders.back().queued_since;
  };
  std::ignore = job_class.jobs.any_of(std::nullopt, came_sooner, [&](const JobClass::Jobs::Item& item) {
    return leaders.emplace_back(Leader{item.key, item.value.queued_since}).queued_since ==
           job_class.easiest.queued_since;
  });
  return leaders;
}

/// With every right that it may have while its team's runs stay as they are.
Candidate at_its_best(const State& state, const JobClass::Key& key, const Leader& leader) {
  Candidate job = plain_candidate(state, state[leader.place.age.job], key.owner);
  job.tier = key.tier;
  job.outwaits = job.at_its_best = true;
  return job;
}

/// Asks what the leaders of one class could have of a node. Most may preempt nothing, and are never looked up.
class Surveyor {
 public:
  Surveyor(const State& state, const JobClass::Key& key, const std::vector<Leader>& leaders)
      : state_{state}, key_{key}, leaders_{leaders}, leaf_{state.ledger()[key.owner].leaf} {}

  /// Nothing, if none of them may preempt any of their own team's runs there.
  std::optional<JobClass::OwnNode> own_node(NodeIndex node) {
    std::optional<JobClass::OwnNode> found;
    for (const RunSlot slot : state_.occupancy().runs_on(node)) {
      const LiveRun& run = state_[slot];
      const Candidate* job = state_.ledger()[run.owner].leaf == leaf_ ? leader_against(run) : nullptr;
      if (job == nullptr) continue;
      Candidate hasty = *job;
      hasty.outwaits = false;
      const Gpus gpus = slice_on(run.placement, node)->resources.gpus;
      if (const Gpus free = state_.occupancy().free_soon()[node].gpus(); !found) found = {node, free, free};
      found->in_time += gpus;
      if (is_preempted_in_team(state_, hasty, run, state_.now())) found->now += gpus;
    }
    return found;
  }

  /// In order.
  std::vector<JobClass::OwnNode> own_nodes() {
    std::vector<NodeIndex> nodes;
    const std::vector<Holding>& holdings = state_.ledger()[leaf_].holdings;
    for (const Holding& holding : holdings) {
      if (leader_against(state_[holding.slot]) == nullptr) continue;
      for (const Slice& slice : state_[holding.slot].placement) nodes.push_back(slice.node);
    }
    state_.count_work(holdings.size());
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    std::vector<JobClass::OwnNode> own;
    own.reserve(nodes.size());
    for (const NodeIndex node : nodes) own.push_back(own_node(node).value());
    return own;
  }

 private:
  using Known = std::pair<std::size_t, Candidate>;  ///< With its place among the leaders.

  /// The first that may preempt the run, sooner or later.
  const Candidate* leader_against(const LiveRun& run) {
    for (std::size_t place = 0; place < leaders_.size(); ++place) {
      const Leader& leader = leaders_[place];
      if (!may_give_way_in_team(run, -leader.place.priority, leader.queued_since)) continue;
      auto known = std::ranges::find(jobs_, place, &Known::first);
      if (known == jobs_.end()) known = &jobs_.emplace_back(place, at_its_best(state_, key_, leader));
      if (is_preempted_in_team(state_, known->second, run, never)) return &known->second;
    }
    return nullptr;
  }

  const State& state_;
  const JobClass::Key& key_;
  const std::vector<Leader>& leaders_;
  AccountIndex leaf_;
  absl::InlinedVector<Known, 2> jobs_;
};

Lack lack_of(const Choices::InPool& shapes, Gpus gpus, const std::vector<JobClass::OwnNode>& nodes,
             Gpus JobClass::OwnNode::* amount) {
  if (nodes.empty()) return {};
  const Gpus most = std::ranges::max(nodes, {}, amount).*amount;
  if (shapes.most_nodes == 1) return {shapes.smallest_part - most, gpus - most};
  std::vector<Gpus> amounts;
  amounts.reserve(nodes.size());
  for (const JobClass::OwnNode& node : nodes) {
    if (node.*amount > Gpus{}) amounts.push_back(node.*amount);
  }
  const auto last = amounts.begin() + std::min(std::ssize(amounts), shapes.most_nodes);
  std::ranges::nth_element(amounts, last, std::greater{});
  return {shapes.smallest_part - most, gpus - std::accumulate(amounts.begin(), last, Gpus{})};
}

void add_up(const State& state, const JobClass::Key& key, Gpus gpus, JobClass::Parking& parking) {
  const Choices::InPool& shapes = *state[key.choices].in(state.ledger()[key.owner].pool);
  parking.lacks_now = lack_of(shapes, gpus, parking.nodes, &JobClass::OwnNode::now);
  parking.lacks_in_time = lack_of(shapes, gpus, parking.nodes, &JobClass::OwnNode::in_time);
}

/// False if a new one may have rights over runs that the parking has left aside.
bool follow_leaders(JobClass::Parking& parking, const JobClass& job_class) {
  std::vector<Leader> leaders = leaders_of(job_class);
  const auto is_covered = [&](const Leader& leader) {
    const auto covers = [&](const Leader& old) {
      return old.place <= leader.place && old.queued_since <= leader.queued_since;
    };
    // No run that had started by then can have overtaken it.
    return std::ranges::any_of(parking.leaders, covers) ||
           (leader.queued_since > parking.as_of && leader.place.priority >= parking.leaders.front().place.priority);
  };
  if (!std::ranges::all_of(leaders, is_covered)) return false;
  const auto has_left = [&](const Leader& old) { return std::ranges::count(leaders, old.place, &Leader::place) == 0; };
  parking.is_loose |= !parking.nodes.empty() && std::ranges::any_of(parking.leaders, has_left);
  parking.leaders = std::move(leaders);
  parking.changes = job_class.changes;
  return true;
}

}  // namespace

void park(const State& state, const JobClass::Key& key, const JobClass& job_class) {
  if ((job_class.parking && !job_class.parking->is_loose) || key.tier != Tier::normal) return;
  JobClass::Parking& parking =
      job_class.parking.emplace(JobClass::Parking{leaders_of(job_class), job_class.changes, state.now()});
  parking.nodes = Surveyor{state, key, parking.leaders}.own_nodes();
  add_up(state, key, job_class.gpus, parking);
  state.note_parking(state.ledger()[key.owner]);
}

void keep_parked(const State& state, const JobClass::Key& key, const JobClass& job_class, Nodes changed) {
  if (job_class.parking && job_class.parking->changes != job_class.changes &&
      !follow_leaders(*job_class.parking, job_class))
    job_class.parking.reset();
  if (!job_class.parking) return;
  JobClass::Parking& parking = *job_class.parking;
  parking.as_of = state.now();
  Surveyor surveyor{state, key, parking.leaders};
  bool has_changed = false;
  for (const NodeIndex node : changed) {
    const std::optional<JobClass::OwnNode> own = surveyor.own_node(node);
    auto place = std::ranges::lower_bound(parking.nodes, node, {}, &JobClass::OwnNode::node);
    const bool was_own = place != parking.nodes.end() && place->node == node;
    if (was_own ? own == *place : !own) continue;
    if (was_own) place = parking.nodes.erase(place);
    if (own) parking.nodes.insert(place, *own);
    has_changed = true;
  }
  if (has_changed) add_up(state, key, job_class.gpus, parking);
}

}  // namespace allot::engine
