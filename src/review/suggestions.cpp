#include "review/suggestions.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "review/growth.hpp"
#include "review/guarantees.hpp"

namespace allot::review {
namespace {

/// Less is not worth a change of policy.
constexpr Duration least_total_delay = std::chrono::hours{1};
constexpr double fair_delivery = 0.9;
/// In a pool of at least this many nodes, guarantees move by whole nodes.
constexpr std::int64_t many_nodes = 8;

Gpus rounded_down(Gpus gpus, Gpus unit) { return std::max(gpus, Gpus{}).hundredths() / unit.hundredths() * unit; }
Gpus rounded_up(Gpus gpus, Gpus unit) { return rounded_down(gpus + unit - Gpus::of_hundredths(1), unit); }

/// One period is not all times, so a review takes at most half.
Gpus spare_of(const Guarantees& guarantees, const Evidence& team) {
  if (!guarantees.may_change(team.team)) return {};
  const Gpus kept = std::max(team.need, Gpus{(team.guarantee.count() + 1) / 2});
  return std::min(guarantees.of(team.team) - kept, guarantees.unassigned(*guarantees.policy().find(team.team)));
}

}  // namespace

std::vector<const Evidence*> Suggester::delayed_teams() const {
  const auto total_delay = [&](const Evidence* team) { return trial_.of(team->team).total_delay; };
  std::vector<const Evidence*> teams;
  for (const Evidence& team : evidence_) {
    if (team.waited > GpuTime{} && total_delay(&team) >= least_total_delay) teams.push_back(&team);
  }
  std::ranges::stable_sort(teams, std::greater{}, total_delay);
  return teams;
}

std::optional<Suggestion> Suggester::more_guarantee(const Policy& policy, const Evidence& team, int divisor) const {
  Guarantees guarantees{
      policy, {team.pool, cluster_.gpus_in(team.pool)}, cluster_.pools().size() > 1, trial_.span.until};
  if (!policy.find(team.team)->teams.empty() || !guarantees.may_change(team.team)) return std::nullopt;
  const Gpus step = unit(team.pool);
  const auto spare = [&](const Evidence* other) { return rounded_down(spare_of(guarantees, *other), step); };
  std::vector<const Evidence*> donors;
  Gpus available = guarantees.free_for(team.team);
  for (const Evidence& other : evidence_) {
    if (other.pool != team.pool || is_under(team.team, other.team) || spare(&other) == Gpus{}) continue;
    donors.push_back(&other);
    available += spare(&other);
  }
  std::ranges::stable_sort(donors, std::greater{}, spare);

  const Gpus most = std::min({rounded_up(std::max(team.need, team.burst) - guarantees.of(team.team), step), available,
                              guarantees.headroom(team.team)});
  const Gpus gpus = rounded_down(Gpus{most.count() / divisor}, step);
  std::vector<std::string> words{want_in_words(team)};
  Gpus found = std::min(gpus, guarantees.free_for(team.team));
  if (found > Gpus{}) words.push_back(fmt::format("{} to be had that no team is guaranteed", in_words(found)));
  for (const Evidence* donor : donors) {
    const Gpus taken = std::min(rounded_up(gpus - found, step), spare(donor));
    if (taken == Gpus{}) continue;
    guarantees.lower(donor->team, taken, team.team);
    found += taken;
    words.push_back(fmt::format("{} used {:.0f}% of its guarantee of {}, and wanted at most {} for 95% of the time",
                                name(*donor), 100 * donor->part_used(), donor->guarantee.count(),
                                to_string(donor->need)));
  }
  if (std::min(found, gpus) == Gpus{}) return std::nullopt;
  guarantees.raise(team.team, std::min(found, gpus));
  return Suggestion{guarantees.policy(), std::move(words)};
}

std::optional<Suggestion> Suggester::more_share(const Policy& policy, const Evidence& team) const {
  const std::vector<const Team*> lineage = policy.lineage(team.team);
  const Team* parent = lineage.size() > 1 ? lineage[lineage.size() - 2] : nullptr;
  const Thousandths share = lineage.back()->share;
  // A share of 0 is somebody's decision.
  if (share == 0 || (parent != nullptr ? parent->teams : policy.teams).size() == 1) return std::nullopt;

  const Fate own = trial_.of(team.team);
  const Duration usual = (parent != nullptr ? trial_.of(parent->path) : trial_.all).mean_delay();
  Suggestion suggestion{policy, {want_in_words(team)}};
  if (in_hours(own.delivered) < fair_delivery * in_hours(own.fair_share)) {
    suggestion.evidence.push_back(fmt::format("its fair share was {:.0f} GPU-hours, and it got {:.0f}",
                                              in_hours(own.fair_share), in_hours(own.delivered)));
  } else if (team.burst > team.guarantee && own.mean_delay() > usual) {
    suggestion.evidence.push_back(fmt::format("the mean delay in {} was {}",
                                              parent != nullptr ? parent->path : "the whole cluster", roughly(usual)));
  } else {
    return std::nullopt;
  }
  // By half, and a whole number stays whole unless it is 1.
  const Thousandths grain = share % one == 0 && share > one ? one : 1;
  team_to_edit(suggestion.policy, team.team).share += (share / 2 + grain - 1) / grain * grain;
  return suggestion;
}

Gpus Suggester::unit(const std::string& pool) const {
  const Gpus node = typical_node(cluster_, pool).capacity.gpus;
  return node > Gpus{} && cluster_.gpus_in(pool).count() >= many_nodes * node.count() ? node : 1_gpus;
}

std::string Suggester::name(const Evidence& team) const {
  return cluster_.pools().size() > 1 ? fmt::format("{}, in pool {},", team.team, team.pool) : team.team;
}

std::string Suggester::want_in_words(const Evidence& team) const {
  return fmt::format(
      "{} had a mean delay of {}, wanted {} while it waited, and was above its guarantee of {} for {:.0f}% of the time",
      name(team), roughly(trial_.of(team.team).mean_delay()), in_words(team.burst), team.guarantee.count(),
      100 * team.borrowing);
}

}  // namespace allot::review
