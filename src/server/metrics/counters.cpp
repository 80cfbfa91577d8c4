#include "server/metrics/counters.hpp"

#include <algorithm>

#include "server/api/fields.hpp"
#include "store/totals.hpp"

namespace allot::server {
namespace {

using enum MetricType;

constexpr Metric runs{"runs_total", "Runs that have ended.", counter};
constexpr Metric allocated{"allocated_gpu_seconds_total", "GPU time that runs were allocated.", counter};
constexpr Metric charged{"charged_gpu_seconds_total", "Allocated GPU time that was not best-effort.", counter};
constexpr Metric lost{"lost_gpu_seconds_total", "Allocated GPU time whose work a stop or a failure destroyed.",
                      counter};
constexpr Metric measured{"measured_gpu_seconds_total", "Allocated GPU time whose activity is known.", counter};
constexpr Metric active{"active_gpu_seconds_total", "Measured GPU time in which the GPU was at work.", counter};

const std::string shown_document = "counters_shown";

/// An open run counts until now, and may turn out to have ended a little earlier. Prometheus would take that step back
/// for a reset to zero, so each time stays at the highest that has been shown until the truth passes it.
void never_go_back(std::map<std::string, Total>& teams, Store& store) {
  const auto before = nlohmann::json::parse(store.document(shown_document).value_or("{}"));
  nlohmann::json shown = before;
  for (auto& [team, total] : teams) {
    const auto highest = before.value(team, std::pair<GpuTime::rep, GpuTime::rep>{});
    total.allocated = std::max(total.allocated, GpuTime{highest.first});
    total.charged = std::max(total.charged, GpuTime{highest.second});
    shown[team] = {total.allocated.count(), total.charged.count()};
  }
  try {
    if (shown != before) store.put_document(shown_document, shown.dump());
  } catch (const store::StoreError&) {  // NOLINT(bugprone-empty-catch): a full disk is when the metrics matter most.
  }
}

}  // namespace

void add_team_counters(Exposition& page, Scheduler& scheduler) {
  const Policy& policy = scheduler.engine().policy();
  auto totals = store::Totals{scheduler.store().database(), policy.zone, scheduler.now()}.by_team_and_outcome();
  // A counter that appears at 1 shows no increase.
  for (const Team* team : policy.all_teams()) {
    if (!team->teams.empty()) continue;
    for (const std::string_view outcome : names<Outcome>) totals.try_emplace({team->path, *named<Outcome>(outcome)});
  }
  std::map<std::string, Total> teams;
  for (const auto& [key, total] : totals) {
    const auto& [team, outcome] = key;
    if (outcome != Outcome::running) page.add(runs, {{"team", team}, {"outcome", name_of(outcome)}}, total.runs);
    teams[team] += total;
  }
  never_go_back(teams, scheduler.store());
  for (const auto& [team, total] : teams) {
    const Labels labels{{"team", team}};
    page.add(allocated, labels, in_seconds(total.allocated));
    page.add(charged, labels, in_seconds(total.charged));
    page.add(lost, labels, in_seconds(total.lost));
    page.add(measured, labels, in_seconds(total.measured));
    page.add(active, labels, in_seconds(total.active));
  }
}

}  // namespace allot::server
