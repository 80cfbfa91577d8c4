#include "review/proposal.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_editor.hpp"
#include "formats/policy/policy_file.hpp"
#include "model/errors.hpp"
#include "model/policy_checks.hpp"
#include "review/suggestions.hpp"
#include "services/scaler.hpp"

namespace allot::review {
namespace {

/// A wider margin lets others lose more, and asks no more of the team that is to gain.
Margin margin_to_gain(const Margin& given) {
  return {std::min(given.percent, Margin{}.percent), std::min(given.time, Margin{}.time)};
}

Range<Duration> delay_of(const Trial& trial, const std::string& team) {
  return range_of(trial.fates(team), &Fate::mean_delay);
}

/// Keeps each suggestion that a replay bears out, and builds the next on it.
class Search {
 public:
  Search(const Workload& workload, const Trial& baseline, const Bounds& bounds, Proposal start)
      : workload_{workload}, baseline_{baseline}, bounds_{bounds}, best_{std::move(start)} {}

  /// As its file has it, before it is fitted to the cluster.
  [[nodiscard]] Policy policy() const { return parse_policy(best_.text, ""); }
  Proposal finish() && { return std::move(best_); }

  void check(const std::string& team, std::optional<Suggestion> suggestion) {
    if (!suggestion || best_.trial.of(team).mean_delay() <= margin_to_gain(bounds_.margin).time) return;
    if (best_.replays == bounds_.most_replays) {
      ++best_.untried;
      return;
    }
    Attempt& attempt = best_.attempts.emplace_back(team, describe_changes(policy(), suggestion->policy),
                                                   std::move(suggestion->evidence));
    std::string text;
    Setting setting{.cluster = best_.setting.cluster};
    try {
      text = rewrite_policy(best_.text, suggestion->policy);
      setting.policy = fit_to_cluster(parse_policy(text, ""), setting.cluster, "");
      check_services(setting.policy, setting.cluster, "", baseline_.span.until);
    } catch (const BadInput& mistake) {
      attempt.result = fmt::format("it makes no valid policy: {}", mistake.what());
      return;
    }
    if (bounds_.on_replay) bounds_.on_replay(best_.replays);
    ++best_.replays;
    Trial trial = try_once(workload_, setting);
    // More replays can only widen its range, so they are spared if the first is no better than the best so far.
    if (delay_of(best_.trial, team).lies_above(delay_of(trial, team))) add_perturbed(trial, workload_, setting);
    const std::optional<std::string> fault = objection(team, trial);
    attempt.is_kept = !fault;
    attempt.result = fault.value_or(effect(team, trial));
    if (fault) return;
    best_.text = std::move(text);
    best_.setting = std::move(setting);
    best_.trial = std::move(trial);
  }

 private:
  [[nodiscard]] std::string effect(const std::string& team, const Trial& trial) const {
    const auto change = [&](const std::string& of) -> std::string {
      const Range<Duration> from = delay_of(best_.trial, of);
      const Range<Duration> to = delay_of(trial, of);
      if (!from.lies_above(to) && !to.lies_above(from)) return "moves no more than by chance";
      return fmt::format("goes from {} to {}", roughly(from.median), roughly(to.median));
    };
    return fmt::format("the mean delay of {} {}, and that of all jobs {}", team, change(team), change(""));
  }

  [[nodiscard]] std::optional<std::string> objection(const std::string& team, const Trial& trial) const {
    const Range<Duration> before = delay_of(best_.trial, team);
    const Range<Duration> after = delay_of(trial, team);
    if (!before.lies_above(after)) return fmt::format("it does not shorten the mean delay of {} in every replay", team);
    if (!margin_to_gain(bounds_.margin).is_exceeded(before.median - after.median, before.median)) {
      return "it helps too little: " + effect(team, trial);
    }
    if (range_of(trial.fates(), &Fate::total_delay).median >=
        range_of(best_.trial.fates(), &Fate::total_delay).median) {
      return "it does not shorten the delay of all jobs: " + effect(team, trial);
    }
    for (const TeamVerdict& other : verdicts(baseline_, trial, bounds_.margin)) {
      if (other.harm) return fmt::format("it hurts {}: {}", other.team, *other.harm);
    }
    return std::nullopt;
  }

  const Workload& workload_;
  const Trial& baseline_;
  const Bounds& bounds_;
  Proposal best_;
};

}  // namespace

bool Proposal::changes_anything() const { return std::ranges::any_of(attempts, &Attempt::is_kept); }

Proposal propose(const Workload& workload, const Setting& present, const std::string& text, const Trial& baseline,
                 std::span<const Evidence> evidence, const Bounds& bounds) {
  const Suggester suggester{baseline, evidence, present.cluster};
  Search search{workload, baseline, bounds, {text, present, baseline}};
  const std::vector<const Evidence*> teams = suggester.delayed_teams();
  // Half steps first, so that the first team does not take what it can do without and the next cannot.
  for (const int divisor : {2, 1}) {
    for (const Evidence* team : teams) {
      search.check(team->team, suggester.more_guarantee(search.policy(), *team, divisor));
    }
  }
  std::set<std::string> had_share_tried;  // A share is the same in every pool.
  for (const Evidence* team : teams) {
    std::optional<Suggestion> share = suggester.more_share(search.policy(), *team);
    if (share && had_share_tried.insert(team->team).second) search.check(team->team, std::move(share));
  }
  return std::move(search).finish();
}

}  // namespace allot::review
