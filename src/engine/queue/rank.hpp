// The order of the queue, and what the jobs of a branch of the team tree need at the least.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "engine/queue/queue.hpp"
#include "engine/quota/fair_share.hpp"

namespace allot::engine {

/// The order inside one queue. The lower goes first.
struct RankInTeam {
  bool can_wait = true;  ///< All but a replica.
  bool ordinary = true;
  int tier = 0;
  std::int64_t priority = 0;
  Time deadline;
  Gpus user_holds;
  Age age;

  friend auto operator<=>(const RankInTeam&, const RankInTeam&) = default;
};

/// The order among the first jobs of siblings, but for ties. The lower goes first.
struct RankAmongTeams {
  bool beyond_guarantee = true;
  bool can_wait = true;  ///< All but a replica.
  bool ordinary = true;
  int tier = std::numeric_limits<int>::max();
  FairShareUsage fair_share_usage = 0;

  friend auto operator<=>(const RankAmongTeams&, const RankAmongTeams&) = default;
};

/// All that ranks a job against any other, but for its teams' usage.
struct Rank {
  RankInTeam in_team;
  /// It is within guarantee among the siblings at each level of its path above this one, counting the top as 0.
  std::size_t guaranteed_levels = 0;
  bool fits_reservation = false;  ///< On free GPUs of its team's reservation, where it counts as within guarantee.
  bool takes_several_nodes = false;

  [[nodiscard]] RankAmongTeams among_teams(std::size_t level, FairShareUsage usage) const {
    return {level >= guaranteed_levels && !fits_reservation, in_team.can_wait, in_team.ordinary, in_team.tier, usage};
  }
};

/// That of a job which has only its share to go by.
inline RankAmongTeams by_share(FairShareUsage usage) {
  return {.tier = -static_cast<int>(Tier::normal), .fair_share_usage = usage};
}

/// Of siblings that are tied, the one with the oldest first job goes first.
struct PlaceAmongTeams {
  RankAmongTeams rank;
  Age age{never};

  friend auto operator<=>(const PlaceAmongTeams&, const PlaceAmongTeams&) = default;
};

/// Many accounts have the same.
constexpr std::uint64_t bit_of(AccountIndex account) {
  return std::uint64_t{1} << (static_cast<std::uint32_t>(account) % 64);
}

inline constexpr std::uint64_t anybody = ~std::uint64_t{0};

/// The best case of some waiting jobs: in each respect, that of the job which is easiest in it. If a job like that
/// could neither start, preempt nor have GPUs earmarked, none of them can.
struct Need {
  struct Size {
    Gpus part = no_limit;  ///< On a node.
    Gpus total = no_limit;

    void merge(const Size& other) { *this = {std::min(part, other.part), std::min(total, other.total)}; }
  };

  PlaceAmongTeams place;
  Age oldest{never};  ///< Of the first jobs of their classes.
  Shares::Bid bid;

  Size any;
  Size charged;             ///< Of those that may preempt.
  MilliCpus cpus = plenty;  ///< On a node.
  Bytes memory = plenty;    ///< Likewise.
  KindMask kinds = 0;
  Duration stay = unlimited;
  Time queued_since = never;
  Lack lacks_now;
  Lack lacks_in_time;
  std::uint64_t lacking = 0;     ///< The `bit_of` each of the siblings that have any such runs.
  std::uint64_t earmarking = 0;  ///< Likewise, those that have an earmark against starvation.

  bool takes_several_nodes = false;
  bool is_stoppable = false;
  bool has_best_effort = false;
  bool has_a_firm_earmark = false;  ///< For a guarantee or a move.
  bool is_privileged = false;       ///< It may have more than its share to go by.
  bool some_rest = false;
  bool is_all_earmarked = false;  ///< Every team rests, and each of their jobs has an earmark by its guarantee.
  bool rests = false;             ///< Every team does, so no guarantee is such a privilege.

  void merge(const Need& other) {
    place = std::min(place, other.place);
    oldest = std::min(oldest, other.oldest);
    bid.merge(other.bid);
    any.merge(other.any);
    charged.merge(other.charged);
    cpus = std::min(cpus, other.cpus);
    memory = std::min(memory, other.memory);
    kinds |= other.kinds;
    stay = std::min(stay, other.stay);
    queued_since = std::min(queued_since, other.queued_since);
    lacks_now.merge(other.lacks_now);
    lacks_in_time.merge(other.lacks_in_time);
    lacking |= other.lacking;
    earmarking |= other.earmarking;
    takes_several_nodes |= other.takes_several_nodes;
    is_stoppable |= other.is_stoppable;
    has_best_effort |= other.has_best_effort;
    has_a_firm_earmark |= other.has_a_firm_earmark;
    is_privileged |= other.is_privileged;
    some_rest |= other.some_rest;
    is_all_earmarked &= other.is_all_earmarked;
    rests &= other.rests;
  }
};

}  // namespace allot::engine
