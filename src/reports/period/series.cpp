#include "reports/period/series.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "model/allowance.hpp"
#include "model/lost_work.hpp"
#include "reports/fair_share.hpp"
#include "reports/period/stretches.hpp"

namespace allot {
namespace {

std::vector<Time> step_times(const Span& span, const Zone& zone) {
  using namespace std::chrono_literals;
  constexpr int most_whole_steps = 237;  // One more at each end, and one for a change of the clocks.
  constexpr auto round_steps = std::to_array<Duration>({1s, 5s, 15s, 1min, 5min, 15min, 30min, 1h, 2h, 3h, 6h, 12h});
  if (span.until <= span.from) return {};
  const Duration least = length_of(span) / most_whole_steps;
  const auto* const round = std::ranges::upper_bound(round_steps, least);
  const Duration step = round != round_steps.end() ? *round : std::chrono::ceil<std::chrono::days>(least + 1ms);

  std::vector<Time> times{span.from};
  while (times.back() < span.until) {
    const WallTime wall = zone.wall_time(times.back());
    const Duration ahead = step - ((wall.time_since_epoch() % step + step) % step);
    // Short steps go on evenly when the clocks change, and long ones keep to midnight.
    const Time next = step <= 1h ? times.back() + ahead : zone.instant(wall + ahead);
    times.push_back(std::min(next > times.back() ? next : times.back() + ahead, span.until));
  }
  return times;
}

struct TeamLevels {
  Level allocated;
  Level charged;
  Level wanted;
  Level guarantee;
  Level fair_share;
  Level spending;  ///< Charged GPUs, by the weights of its budget.
};

class SeriesMaker {
 public:
  SeriesMaker(const History& history, const Span& span)
      : history_{history}, span_{span}, times_{step_times(span, history.policies.last().zone)} {}

  Series make() && {
    for (const HistoryJob& job : history_.jobs) add_job(job);
    for (const HistoryRun& recorded : history_.runs) add_run(recorded);
    for (const SteadyStretch& stretch : steady_stretches(history_, span_)) add_entitlements(stretch);

    const SupplyOverTime supply = supply_of(history_, span_);
    Series series{times_,      means(supply.capacity), means(supply.available), means(all_.allocated), waiting(all_),
                  means(lost_)};
    for (std::size_t step = 0; step + 1 < times_.size(); ++step) {
      const bool is_known = measured_.during(span_of(step)) > GpuTime{} || series.allocated[step] == 0;
      series.active.push_back(is_known && was_ever_measured_ ? std::optional{active_.mean(span_of(step))}
                                                             : std::nullopt);
    }
    for (const std::string& name : teams_in(history_)) {
      const TeamLevels& team = teams_[name];
      const Team* now = history_.policies.last().find(name);
      const auto below = teams_.lower_bound(name + '/');
      const bool is_leaf =
          (now == nullptr || now->teams.empty()) && (below == teams_.end() || !is_under(below->first, name));
      series.teams.push_back({name, is_leaf, means(team.allocated), means(team.charged), waiting(team),
                              means(team.guarantee), means(team.fair_share), budget_of(name)});
    }
    return series;
  }

 private:
  void add_job(const HistoryJob& job) {
    all_.wanted.add(wanted_during(history_, job), job.request.resources.gpus);
    for (const std::string& team : team_and_ancestors(job.request.team)) {
      teams_[team].wanted.add(wanted_during(history_, job), job.request.resources.gpus);
    }
  }

  void add_run(const HistoryRun& recorded) {
    const Run& run = recorded.run;
    const Span held = held_during(run);
    if (held.until <= held.from) return;
    all_.allocated.add(held, run.gpus());
    lost_.add(lost_during(run), run.gpus());
    if (recorded.activity.measured > GpuTime{}) {
      was_ever_measured_ = true;
      measured_.add(held, run.gpus());
      active_.add(held, in_seconds(recorded.activity.active) / in_seconds(length_of(held)));
    }
    for (const std::string& team : team_and_ancestors(run.team)) {
      teams_[team].allocated.add(held, run.gpus());
      teams_[team].charged.add(charged_during(run), run.gpus());
      teams_[team].spending.add(charged_during(run), weighted_gpus(run, team));
    }
  }

  [[nodiscard]] double weighted_gpus(const Run& run, const std::string& path) const {
    const Team* team = history_.policies.at(run.start).find(path);
    const bool has_weights = team != nullptr && team->budget && !team->budget->weights.empty();
    std::int64_t sum = 0;
    for (const Part& part : run.parts) {
      const Node* node = has_weights ? history_.clusters.at(run.start).find(part.node) : nullptr;
      sum += part.resources.gpus.hundredths() * (node != nullptr ? weight_of(team->budget.value(), node->model) : one);
    }
    return static_cast<double>(sum) / (one * Gpus::parts);
  }

  void add_entitlements(const SteadyStretch& stretch) {
    const auto& [span, policy, cluster] = stretch;
    for (const auto& [team, gpus] : fair_share_gpus(*policy, *cluster, span.from))
      teams_[team].fair_share.add(span, gpus);
    for (const std::string& name : cluster->pools()) {
      const PoolSize pool{name, cluster->gpus_in(name)};
      for (const Team* team : policy->all_teams()) {
        teams_[team->path].guarantee.add(span, policy->guarantee(*team, pool, span.from));
      }
    }
  }

  [[nodiscard]] std::vector<std::optional<BudgetPoint>> budget_of(const std::string& path) const {
    std::vector<std::optional<BudgetPoint>> points;
    for (std::size_t step = 0; step + 1 < times_.size(); ++step) {
      const Time end = span_of(step).until;
      const Policy& policy = history_.policies.at(end - Duration{1});
      const Team* team = policy.find(path);
      points.emplace_back();
      if (team == nullptr || !team->budget) continue;
      const Allowance allowance = allowance_of(policy, *team, end - Duration{1});
      if (allowance.counts)
        points.back() = {allowance.amount, teams_.at(path).spending.during({allowance.period.from, end})};
    }
    return points;
  }

  [[nodiscard]] Span span_of(std::size_t step) const { return {times_[step], times_[step + 1]}; }

  [[nodiscard]] Means means(const Level& level) const {
    Means values;
    for (std::size_t step = 0; step + 1 < times_.size(); ++step) values.push_back(level.mean(span_of(step)));
    return values;
  }

  [[nodiscard]] Means waiting(const TeamLevels& team) const {
    Means values = means(team.wanted);
    std::ranges::transform(values, means(team.allocated), values.begin(),
                           [](double wanted, double allocated) { return std::max(wanted - allocated, 0.0); });
    return values;
  }

  const History& history_;
  Span span_;
  std::vector<Time> times_;
  TeamLevels all_;
  Level lost_;
  Level measured_;
  Level active_;
  bool was_ever_measured_ = false;
  std::map<std::string, TeamLevels> teams_;
};

}  // namespace

Series series_of(const History& history, Time from) {
  return SeriesMaker{history, common(history.span, {from, never})}.make();
}

Time budgets_count_from(const Policy& policy, Time time) {
  Time first = time;
  for (const Team* team : policy.all_teams()) {
    if (team->budget) first = std::min(first, allowance_of(policy, *team, time).period.from);
  }
  return first;
}

}  // namespace allot
