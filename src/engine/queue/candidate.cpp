#include "engine/queue/candidate.hpp"

#include <algorithm>

namespace allot::engine {
namespace {

/// GPUs that are earmarked for a team's guarantee count against it, so that it is promised no more than that.
Gpus earmarked_by_guarantee(const State& state, const Account& account, JobId except) {
  Gpus in_use;
  for (const LiveEarmark& earmark : state.earmarks(account.pool)) {
    if (earmark.by_guarantee && earmark.job != except && state.ledger()[earmark.owner].counts_in(account.index)) {
      in_use += earmark.gpus;
    }
  }
  return in_use;
}

std::size_t guaranteed_levels(const State& state, const Candidate& job) {
  if (!job.charged() || job.gpus == Gpus{}) return 0;
  for (std::size_t levels = job.owner->path.size(); levels > 0; --levels) {
    const Account& account = state.ledger()[job.owner->path[levels - 1]];
    const Gpus unused = account.guarantee - account.charged;
    if (job.gpus <= unused && job.gpus + earmarked_by_guarantee(state, account, job.entry->id()) <= unused)
      return levels;
  }
  return 0;
}

bool fits_reservation(const State& state, const Candidate& job) {
  if (!job.charged() || !state.timeline().has_open_reservation(job.entry->team)) return false;
  return std::ranges::any_of(job.entry->choices->shapes, [&](const Shape& shape) {
    std::vector<NodeIndex> reserved = shape.nodes;
    std::erase_if(reserved, [&](NodeIndex node) {
      return !state.timeline().is_reserved_for(node, job.entry->team) ||
             state.timeline().is_closed(node, job.entry->team);
    });
    return shape.pool == job.pool() && fits(state.layout(), shape, reserved, state.occupancy().free_now());
  });
}

}  // namespace

Time Candidate::stoppable_at(Time start) const {
  const Terms& terms = job().terms;
  const Time limit_ends = entry->time_left() ? start + entry->time_left().value_or(Duration{}) : never;
  const bool accepts_loss = entry->tier == Tier::best_effort;
  if (!terms.preemptible || (cannot_save(job()) && !accepts_loss)) return limit_ends;
  const Duration age = std::max({charged() ? terms.min_runtime : Duration{}, entry->safe_age, shortest_run});
  return std::min(limit_ends, start + (accepts_loss ? age : until_a_save(job(), age)));
}

Time expected_end(const State& state, const Candidate& job, Time start) {
  return start + job.entry->time_left().value_or(state.layout()[job.entry->team].team->contract.look_ahead);
}

Time reclaim_deadline(const State& state, const Candidate& job) {
  return job.entry->queued_since + state.layout()[job.entry->team].reclaim_age;
}

Candidate candidate_for(const State& state, const Entry& entry, AccountIndex owner) {
  Candidate job{.entry = &entry, .owner = &state.ledger()[owner], .gpus = entry.job->gpus()};
  job.tier = state.budgets().spent(entry.team) != nullptr && !job.is_replica()
                 ? Tier::best_effort
                 : state.privileges().tier_for(entry.team, entry.tier, job.gpus);
  job.express = job.charged() && !job.is_replica() && entry.runs == 0 && state.privileges().is_express(*entry.job);
  const std::optional<LiveEarmark>& last_earmark = state.last_earmark(job.pool());
  job.had_earmark = last_earmark && last_earmark->job == entry.id();
  job.fits_reservation = fits_reservation(state, job);
  job.guaranteed_levels = guaranteed_levels(state, job);
  return job;
}

std::size_t parting_level(const Account& a, const Account& b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a.path, b.path).in1 - a.path.begin());
}

RankInTeam rank_in_team(const Candidate& job) {
  const JobRequest& request = job.job().request;
  return {.can_wait = !job.is_replica(),
          .ordinary = !job.express,
          .tier = -static_cast<int>(job.tier),
          .priority = -std::int64_t{request.priority},
          .deadline = request.deadline.value_or(never),
          .user_holds = job.owner->committed,
          .age = job.entry->age()};
}

RankAmongTeams rank_among_teams(const State& state, const Candidate& job, std::size_t level) {
  return {.beyond_guarantee = !job.within_guarantee(level) && !job.fits_reservation,
          .can_wait = !job.is_replica(),
          .ordinary = !job.express,
          .tier = -static_cast<int>(job.tier),
          .fair_share_usage = state.shares().fair_share_usage(state.ledger()[job.owner->path[level]]),
          .age = job.entry->age()};
}

std::vector<Candidate> ahead_in_team(const State& state, const Candidate& job) {
  std::vector<Candidate> ahead;
  const RankInTeam rank = rank_in_team(job);
  for (const auto& [likeness, job_class] : state.queue(job.pool()).by_leaf().at(job.owner->path.back())) {
    const Candidate other = candidate_for(state, state[job_class.begin()->job], likeness.owner);
    if (rank_in_team(other) < rank) ahead.push_back(other);
  }
  return ahead;
}

}  // namespace allot::engine
