#include "engine/queue/earmark_rights.hpp"

namespace allot::engine {
namespace {

/// Among so many, some team is always about to pass another.
constexpr std::size_t many_teams = 64;

/// Of a job that has an earmark. Between teams that are tied, neither is.
bool is_ahead(const State& state, const Rank& rank, const Account& owner, const Rank& other,
              const Account& others_owner) {
  const std::size_t level = parting_level(owner, others_owner);
  if (level == owner.path.size()) return rank.in_team < other.in_team;
  return rank_among_teams(state, rank, owner, level) < rank_of_holder(state, other, others_owner, level);
}

}  // namespace

RankAmongTeams rank_of_holder(const State& state, const Rank& rank, const Account& owner, std::size_t level) {
  RankAmongTeams among_teams = rank_among_teams(state, rank, owner, level);
  if (rank.takes_several_nodes && state.layout().teams().size() >= many_teams)
    among_teams.fair_share_usage -= among_teams.fair_share_usage / 100;
  return among_teams;
}

bool heeds(const State& state, const Candidate& job, const LiveEarmark& earmark) {
  if (job.takes_only_free_gpus && earmark.is_owed()) return true;
  if (earmark.job == job.entry->id()) return false;
  if (earmark.ground == LiveEarmark::Ground::move) return true;
  const Account& holder = state.ledger()[earmark.owner];
  const std::size_t level = parting_level(*job.owner, holder);
  const bool by_reservation = job.fits_reservation && !state.timeline().has_open_reservation(holder.team);
  // No promise that can be kept waits for one that unsaved work has put off.
  const bool by_guarantee = job.within_guarantee(level) || (job.guaranteed_levels > 0 && earmark.until == never);
  if ((by_guarantee || by_reservation || job.is_replica()) && level >= earmark.guaranteed_levels()) return false;
  // A guarantee gives a time, so it holds whoever comes later, but for a job of the same team that gets it instead.
  if (earmark.ground == LiveEarmark::Ground::guarantee &&
      (level < holder.path.size() || job.guaranteed_levels < earmark.guaranteed_levels()))
    return true;
  return !is_ahead(state, job.rank(), *job.owner, earmark.rank, holder);
}

Earmarks heeded_by(const State& state, const Candidate& job) {
  Earmarks heeded;
  for (const LiveEarmark& earmark : state.earmarks(job.pool())) {
    if (heeds(state, job, earmark)) heeded.push_back(&earmark);
  }
  return heeded;
}

bool displaces(const State& state, const Rank& rank, const Account& owner, const Rank& other,
               const Account& others_owner) {
  return rank.guaranteed_levels >= other.guaranteed_levels && (rank.fits_reservation || !other.fits_reservation) &&
         is_ahead(state, rank, owner, other, others_owner);
}

bool is_gone_in_time(const State& state, const Candidate& job, const LiveEarmark& earmark, Time start) {
  if (earmark.ground == LiveEarmark::Ground::move || (job.takes_only_free_gpus && earmark.is_owed())) return false;
  if (!job.charged() && job.demand.stay <= shortest_run) return true;
  if (job.is_replica()) return false;
  if (earmark.until == never) return !job.is_unstoppable();
  if (const auto left = job.time_left(); left && start + *left <= earmark.until) return true;
  const std::size_t level = parting_level(*job.owner, state.ledger()[earmark.owner]);
  const bool outranks = -static_cast<int>(job.tier) < earmark.rank.in_team.tier && level >= earmark.guaranteed_levels();
  return job.stoppable_at(start) <= earmark.until && !job.within_guarantee(level) && !outranks;
}

}  // namespace allot::engine
