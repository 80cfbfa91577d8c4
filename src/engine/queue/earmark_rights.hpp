// Whom an earmark binds, and who may take it over.
#pragma once

#include "engine/queue/candidate.hpp"

namespace allot::engine {

/// A team that is less than a hundredth further behind does not come before a job that is gathering several nodes.
/// Among many teams the last place changes hands at each start, and an earmark that followed it would gather nothing.
RankAmongTeams rank_of_holder(const State& state, const Rank& rank, const Account& owner, std::size_t level);

/// Whether the job has to keep off the earmarked GPUs, unless it will be gone in time.
bool heeds(const State& state, const Candidate& job, const LiveEarmark& earmark);
Earmarks heeded_by(const State& state, const Candidate& job);

/// Whether the one may have an earmark against starvation on nodes that the other needs for its own. No two may
/// displace each other, directly or not, so an earmark cannot go round for ever.
bool displaces(const State& state, const Rank& rank, const Account& owner, const Rank& other,
               const Account& others_owner);

/// Whether it will have left, or will give way, when the earmarked job can start.
bool is_gone_in_time(const State& state, const Candidate& job, const LiveEarmark& earmark, Time start);

}  // namespace allot::engine
