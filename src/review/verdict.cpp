#include "review/verdict.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <string_view>

#include <fmt/core.h>

namespace allot::review {

namespace {

/// A figure before and after.
template <typename Value>
struct Change {
  Range<Value> from;
  Range<Value> to;

  [[nodiscard]] bool is_a_rise() const { return to.lies_above(from); }
};

template <typename Figure>
auto change_of(const Fates& before, const Fates& after, const Figure& figure) {
  return Change<decltype(range_of(before, figure).low)>{range_of(before, figure), range_of(after, figure)};
}

/// A count must rise as a part of all jobs too, since there may be more of those.
bool count_rises(const Fates& before, const Fates& after, const auto& count) {
  const auto part = [&](const Fate& fate) {
    return static_cast<double>(std::invoke(count, fate)) / static_cast<double>(std::max<std::int64_t>(fate.jobs, 1));
  };
  return change_of(before, after, count).is_a_rise() && change_of(before, after, part).is_a_rise();
}

std::optional<std::string> rise_in_hours(std::string_view what, const Change<GpuTime>& change, const Margin& margin) {
  if (!margin.shows_rise(change.from, change.to)) return std::nullopt;
  return fmt::format("{} goes from {:.1f} to {:.1f} GPU-hours", what, in_hours(change.from.median),
                     in_hours(change.to.median));
}

/// What stands out whichever way it is read: the reverse of each is a gain.
std::optional<std::string> harm_to_jobs(const Fates& before, const Fates& after, const Margin& margin) {
  if (count_rises(before, after, &Fate::cut_short)) {
    const auto [from, to] = change_of(before, after, &Fate::cut_short);
    return fmt::format("its jobs that are refused or cut short go from {} to {}", from.median, to.median);
  }
  const auto delay = change_of(before, after, &Fate::mean_delay);
  if (before.front().delay && after.front().delay && margin.shows_rise(delay.from, delay.to)) {
    return fmt::format("its mean delay goes from {} to {}", roughly(delay.from.median), roughly(delay.to.median));
  }
  return rise_in_hours("its services' unmet demand", change_of(before, after, &Fate::unmet), margin);
}

/// Delay takes in lost work and late starts, so these count only for a team whose delay does not fall.
std::optional<std::string> lesser_harm(const Fates& before, const Fates& after, const Margin& margin) {
  if (const auto [from, to] = change_of(before, after, &Fate::mean_delay); to.median < from.median) return std::nullopt;
  if (auto lost = rise_in_hours("its lost work", change_of(before, after, &Fate::lost), margin)) return lost;
  if (const auto [from, to] = change_of(before, after, &Fate::late_guarantees);
      count_rises(before, after, &Fate::late_guarantees) &&
      100 * (to.median - from.median) > from.median * margin.percent) {
    return fmt::format("its late guarantees go from {} to {}", from.median, to.median);
  }
  const auto [from, to] = change_of(before, after, &Fate::delivered);
  if (!from.lies_above(to) || !margin.is_exceeded(from.median - to.median, from.median)) return std::nullopt;
  return fmt::format("its GPU-hours go from {:.1f} to {:.1f}", in_hours(from.median), in_hours(to.median));
}

}  // namespace

std::optional<std::string> harm(const Fates& before, const Fates& after, const Margin& margin) {
  if (auto words = harm_to_jobs(before, after, margin)) return words;
  return lesser_harm(before, after, margin);
}

TeamVerdict verdict_on(const std::string& team, const Trial& before, const Trial& after, const Margin& margin) {
  TeamVerdict one{team, before.fates(team), after.fates(team)};
  one.harm = harm(one.before, one.after, margin);
  // The jobs that remain may wait less for the loss of others, which is no gain.
  const bool gains =
      !count_rises(one.before, one.after, &Fate::cut_short) && harm_to_jobs(one.after, one.before, margin);
  if (one.harm) {
    one.verdict = gains ? Verdict::mixed : Verdict::loses;
  } else if (gains) {
    one.verdict = Verdict::gains;
  }
  return one;
}

std::vector<TeamVerdict> verdicts(const Trial& before, const Trial& after, const Margin& margin) {
  std::set<std::string> teams;
  for (const Trial* trial : {&before, &after}) {
    for (const auto& [team, fate] : trial->teams) teams.insert(team);
  }
  std::vector<TeamVerdict> all;
  all.reserve(teams.size());
  for (const std::string& team : teams) all.push_back(verdict_on(team, before, after, margin));
  return all;
}

Fidelity fidelity(const Trial& real, const Trial& replayed, const Margin& margin) {
  const auto agree = [&](Duration truth, Duration guess) { return !margin.is_exceeded(abs(guess - truth), truth); };
  Fidelity comparison{.real = real.all};
  const std::vector<JobResult>& twins = replayed.result.jobs;
  for (const JobResult& job : real.result.jobs) {
    if (job.submitted < real.span.from || !job.started) continue;
    ++comparison.started;
    const auto twin = std::ranges::lower_bound(twins, job.id, {}, &JobResult::id);
    if (twin == twins.end() || twin->id != job.id || !twin->started) continue;
    if (agree(*job.started - job.submitted, *twin->started - job.submitted)) ++comparison.on_time;
  }
  comparison.is_close =
      real.all.cut_short == replayed.all.cut_short && agree(real.all.mean_delay(), replayed.all.mean_delay());
  return comparison;
}

}  // namespace allot::review
