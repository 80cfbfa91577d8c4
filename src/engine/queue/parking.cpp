#include "engine/queue/parking.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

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
           job_class.jobs.summary().queued_since;
  });
  return leaders;
}

/// With every right that they may have while their team's runs stay as they are.
std::vector<Candidate> at_their_best(const State& state, const JobClass::Key& key, const std::vector<Leader>& leaders) {
  std::vector<Candidate> jobs;
  jobs.reserve(leaders.size());
  for (const Leader& leader : leaders) {
    Candidate& job = jobs.emplace_back(plain_candidate(state, state[leader.place.age.job], key.owner));
    job.tier = key.tier;
    job.outwaits = job.at_its_best = true;
  }
  return jobs;
}

/// Nothing, if none of them may preempt any of their own team's runs there.
std::optional<JobClass::OwnNode> own_node(const State& state, const std::vector<Candidate>& jobs, NodeIndex node) {
  const Gpus free = state.occupancy().free_soon()[node].gpus();
  std::optional<JobClass::OwnNode> found;
  for (const RunSlot slot : state.occupancy().runs_on(node)) {
    const LiveRun& run = state[slot];
    if (!state.ledger()[run.owner].counts_in(jobs.front().owner->path.back())) continue;
    const auto job =
        std::ranges::find_if(jobs, [&](const Candidate& one) { return is_preempted_in_team(state, one, run, never); });
    if (job == jobs.end()) continue;
    Candidate hasty = *job;
    hasty.outwaits = false;
    const Gpus gpus = slice_on(run.placement, node)->resources.gpus;
    if (!found) found = {node, free, free};
    found->in_time += gpus;
    if (is_preempted_in_team(state, hasty, run, state.now())) found->now += gpus;
  }
  return found;
}

Lack lack_of(const Candidate& job, const std::vector<JobClass::OwnNode>& nodes, Gpus JobClass::OwnNode::* amount) {
  if (nodes.empty()) return {};
  const Choices::InPool& shapes = *job.choices->in(job.pool());
  const Gpus most = std::ranges::max(nodes, {}, amount).*amount;
  if (shapes.most_nodes == 1) return {shapes.smallest_part - most, job.gpus - most};
  std::vector<Gpus> amounts;
  for (const JobClass::OwnNode& node : nodes) {
    if (node.*amount > Gpus{}) amounts.push_back(node.*amount);
  }
  const auto last = amounts.begin() + std::min(std::ssize(amounts), shapes.most_nodes);
  std::ranges::nth_element(amounts, last, std::greater{});
  return {shapes.smallest_part - most, job.gpus - std::accumulate(amounts.begin(), last, Gpus{})};
}

void add_up(JobClass::Parking& parking, const Candidate& job) {
  parking.lacks_now = lack_of(job, parking.nodes, &JobClass::OwnNode::now);
  parking.lacks_in_time = lack_of(job, parking.nodes, &JobClass::OwnNode::in_time);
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
  const std::vector<Candidate> jobs = at_their_best(state, key, parking.leaders);
  for (const NodeIndex node : nodes_of_own_victims(state, jobs, never))
    parking.nodes.push_back(own_node(state, jobs, node).value());
  add_up(parking, jobs.front());
  state.note_parking(*jobs.front().owner);
}

void keep_parked(const State& state, const JobClass::Key& key, const JobClass& job_class, Nodes changed) {
  if (job_class.parking && job_class.parking->changes != job_class.changes &&
      !follow_leaders(*job_class.parking, job_class))
    job_class.parking.reset();
  if (!job_class.parking) return;
  JobClass::Parking& parking = *job_class.parking;
  parking.as_of = state.now();
  if (changed.empty()) return;
  const std::vector<Candidate> jobs = at_their_best(state, key, parking.leaders);
  for (const NodeIndex node : changed) {
    auto place = std::ranges::lower_bound(parking.nodes, node, {}, &JobClass::OwnNode::node);
    if (place != parking.nodes.end() && place->node == node) place = parking.nodes.erase(place);
    if (const auto own = own_node(state, jobs, node)) parking.nodes.insert(place, *own);
  }
  add_up(parking, jobs.front());
}

}  // namespace allot::engine
