#include "engine/queue/candidate.hpp"

#include <algorithm>
#include <limits>

#include "engine/placement/placement.hpp"
#include "engine/preemption/oversized.hpp"

namespace allot::engine {
namespace {

/// GPUs that are earmarked for a team's guarantee count against it, so that it is promised no more than that. Only a
/// job that is ahead in the same team can get them instead.
bool fits_guarantee(const State& state, const Account& account, const Candidate& job) {
  Gpus left = account.guarantee - account.charged - job.gpus;
  if (left < Gpus{}) return false;
  const auto counts = [id = job.entry->id()](const LiveEarmark& earmark) {
    return earmark.ground != LiveEarmark::Ground::starvation && earmark.job != id;
  };
  const auto is_behind = [&](const LiveEarmark& earmark) {
    return earmark.ground == LiveEarmark::Ground::guarantee && state.ledger()[earmark.owner].leaf == job.owner->leaf &&
           rank_in_team(job) < rank_in_team(plain_candidate(state, state[earmark.job], earmark.owner));
  };
  const auto earmarks = state.earmarks(account.pool).under(account.index);
  for (const LiveEarmark& earmark : earmarks) left -= counts(earmark) ? earmark.gpus : Gpus{};
  return left >= Gpus{} || std::ranges::any_of(earmarks, [&](const LiveEarmark& earmark) {
           return counts(earmark) && is_behind(earmark) && (left += earmark.gpus) >= Gpus{};
         });
}

void add_guarantee(const State& state, Candidate& job) {
  if (!job.charged() || job.gpus == Gpus{}) return;
  for (std::size_t levels = job.owner->path.size(); levels > 0; --levels) {
    const Account& account = state.ledger()[job.owner->path[levels - 1]];
    if (!fits_guarantee(state, account, job)) continue;
    job.guaranteed_levels = levels;
    job.is_guaranteed_by_weight = account.weight + job.weight <= account.guarantee;
    return;
  }
}

bool fits_reservation(const State& state, const Candidate& job) {
  const Timeline& timeline = state.timeline();
  if (!job.charged() || !timeline.has_open_reservation(job.entry->team)) return false;
  return std::ranges::any_of(job.shapes(), [&](const Shape& shape) {
    std::vector<NodeIndex> reserved = timeline.nodes();
    std::erase_if(reserved, [&](NodeIndex node) {
      return !shape.allowed->contains(node) || !timeline.is_reserved_for(node, job.entry->team) ||
             timeline.is_closed(node, job.entry->team);
    });
    return fits(state.layout(), shape, reserved, Space{state.occupancy().free_now()});
  });
}

Gpus weight_in_its_pool(const State& state, const Candidate& job) {
  const Resources total{job.gpus, job.demand.cpus, job.demand.memory};
  if (total.cpus == 0 && total.memory == 0) return job.gpus;
  Gpus least = no_limit;
  for (const Shape& shape : job.choices->shapes) {
    if (shape.pool == job.pool()) least = std::min(least, least_weight(state.layout(), shape, total));
  }
  return least == no_limit ? job.gpus : least;
}

}  // namespace

std::vector<Shape> Candidate::shapes() const {
  std::vector<Shape> here;
  for (const Shape& shape : choices->shapes) {
    if (shape.pool == pool()) here.push_back(shape.with(demand.cpus, demand.memory));
  }
  return here;
}

Rank Candidate::rank() const {
  return {rank_in_team(*this), guaranteed_levels, fits_reservation, choices->in(pool())->most_nodes > 1};
}

Time expected_end(const State& state, const Candidate& job, Time start) {
  return start + job.time_left().value_or(state.layout()[job.entry->team].team->contract.look_ahead);
}

Time reclaim_deadline(const State& state, const Candidate& job) {
  return job.demand.queued_since + state.layout()[job.entry->team].reclaim_age;
}

bool has_waited_long(const State& state, const Candidate& job) {
  const Duration patience = state.layout()[job.entry->team].team->contract.max_min_runtime;
  return state.ledger().last_tick() - job.demand.queued_since >= patience;
}

Candidate plain_candidate(const State& state, const Entry& entry, AccountIndex owner) {
  Candidate job{.entry = &entry, .owner = &state.ledger()[owner], .choices = &state[entry.choices]};
  job.gpus = job.weight = entry.job->gpus();
  job.tier = state.budgets().spent(entry.team) != nullptr && !job.is_replica()
                 ? Tier::best_effort
                 : state.privileges().tier_for(entry.team, entry.tier, job.gpus);
  job.demand = entry.demand(job.charged());
  job.express = job.charged() && !job.is_replica() && entry.runs == 0 && state.privileges().is_express(*entry.job);
  return job;
}

Candidate with_demand(const State& state, Candidate job, const Demand& demand) {
  job.demand = demand;
  job.weight = weight_in_its_pool(state, job);
  job.fits_reservation = fits_reservation(state, job);
  add_guarantee(state, job);
  job.largest_victim = largest_victim(state, job);
  return job;
}

Candidate candidate_for(const State& state, const Entry& entry, AccountIndex owner) {
  state.count_work(1);
  Candidate job = plain_candidate(state, entry, owner);
  if (const LiveEarmark* earmark = state.earmark_of(entry, job.pool())) {
    job.had_earmark = earmark->ground == LiveEarmark::Ground::starvation;
    // It only takes up again what it had.
    job.ignores_lending = earmark->ground == LiveEarmark::Ground::move;
  }
  return with_demand(state, job, job.demand);
}

Candidate candidate_for(const State& state, const Entry& entry, PoolIndex pool) {
  return candidate_for(state, entry, state.ledger().owner(pool, entry.user));
}

std::vector<Candidate> guaranteed_fronts(const State& state, const Account& leaf) {
  Gpus unused;
  Gpus unpromised;
  for (const AccountIndex index : leaf.path) {
    const Account& account = state.ledger()[index];
    unused = std::max(unused, account.guarantee - account.charged);
    unpromised =
        std::max(unpromised, account.guarantee - account.charged - state.earmarks(leaf.pool).firm_under(index));
  }
  // More than is unpromised goes only to a job that has an earmark, or is ahead of one in its team.
  std::int64_t last_priority = std::numeric_limits<std::int64_t>::min();
  for (const LiveEarmark& earmark : state.earmarks(leaf.pool).under(leaf.index))
    last_priority = std::max(last_priority, PlaceInClass::of(*state[earmark.job].job).priority);
  std::vector<std::pair<JobId, AccountIndex>> hopeful;
  for (const auto& [key, job_class] : state.queue().peek_at_job_classes(leaf.index)) {
    const bool may_be_ahead =
        key.is_replica || key.express_for || key.tier > Tier::normal || job_class.first.priority <= last_priority;
    if (job_class.gpus <= (may_be_ahead ? unused : unpromised))
      hopeful.emplace_back(job_class.first.age.job, key.owner);
  }
  std::vector<Candidate> fronts;
  for (const auto& [id, owner] : hopeful) {
    if (const Candidate job = candidate_for(state, state[id], owner); job.guaranteed_levels > 0) fronts.push_back(job);
  }
  return fronts;
}

std::size_t parting_level(const Account& a, const Account& b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a.path, b.path).in1 - a.path.begin());
}

RankInTeam rank_in_team(const Candidate& job) {
  const auto [priority, deadline, age] = PlaceInClass::of(job.job());
  return {!job.is_replica(), !job.express, -static_cast<int>(job.tier), priority, deadline, job.owner->committed, age};
}

RankInTeam rank_in_team(const State& state, const JobClass::Key& key, const JobClass& job_class) {
  const auto [priority, deadline, age] = job_class.first;
  const Account& owner = state.ledger()[key.owner];
  if (key.express_for || key.tier > Tier::normal || state.budgets().spent(owner.team) != nullptr)
    return rank_in_team(plain_candidate(state, state[age.job], key.owner));
  return {!key.is_replica, true, -static_cast<int>(key.tier), priority, deadline, owner.committed, age};
}

RankAmongTeams rank_among_teams(const State& state, const Rank& rank, const Account& owner, std::size_t level) {
  return rank.among_teams(level, state.shares().fair_share_usage(state.ledger()[owner.path[level]]));
}

}  // namespace allot::engine
