#include "server/history/report_view.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "server/api/views.hpp"

namespace allot::server {
namespace {

Json ratio_view(GpuTime part, GpuTime whole) {
  return whole > GpuTime{} ? Json(std::round(1e6 * in_seconds(part) / in_seconds(whole)) / 1e6) : Json{};
}

Json mean_bytes_view(double byte_hours, GpuTime over) {
  return over > GpuTime{} ? Json(std::llround(byte_hours / in_hours(over))) : Json{};
}

template <typename Figures>
Json part_view(const std::optional<Figures>& figures, GpuTime Figures::* part) {
  return figures ? view(*figures.*part) : Json{};
}

Json wait_view(const std::optional<Distribution>& wait) {
  if (!wait) return {};
  return {{"mean", view(wait->mean)}, {"p50", view(wait->p50)}, {"p90", view(wait->p90)}, {"p99", view(wait->p99)}};
}

Json row_view(const ReportRow& row) {
  const Activity& activity = row.activity;
  const auto if_measured = [&](GpuTime time) { return activity.measured > GpuTime{} ? view(time) : Json{}; };
  Json stops = Json::object();
  std::int64_t all_stops = 0;
  for (const auto& [outcome, count] : row.stops) {
    stops[std::string{name_of(outcome)}] = count;
    all_stops += count;
  }
  return {{"name", view(row.name)},
          {"jobs", row.jobs},
          {"finished", row.finished},
          {"failed", row.failed},
          {"runs", row.runs},
          {"allocated", view(row.allocated)},
          {"charged", view(row.charged)},
          {"lost", view(row.lost)},
          {"measured", view(activity.measured)},
          {"active", if_measured(activity.active)},
          {"idle", if_measured(activity.idle)},
          {"set_up", if_measured(activity.set_up)},
          {"on_storage", if_measured(activity.on_storage)},
          {"on_network", if_measured(activity.on_network)},
          {"memory_allocated", mean_bytes_view(row.memory_allocated, row.on_known_memory)},
          {"memory_used", mean_bytes_view(activity.memory_used, activity.memory_measured)},
          {"memory_peak", memory_view(activity.peak_memory)},
          {"guaranteed", part_view(row.lending, &Lending::guaranteed)},
          {"guarantee_used", part_view(row.lending, &Lending::guarantee_used)},
          {"reserved", part_view(row.lending, &Lending::reserved)},
          {"reserved_used", part_view(row.lending, &Lending::reserved_used)},
          {"borrowed", part_view(row.lending, &Lending::borrowed)},
          {"borrowed_inside", part_view(row.lending, &Lending::borrowed_inside)},
          {"lent", part_view(row.lending, &Lending::lent)},
          {"owed", part_view(row.fair_share, &FairShare::fair_share)},
          {"owed_delivered", part_view(row.fair_share, &FairShare::delivered)},
          {"wait", wait_view(row.wait)},
          {"guaranteed_jobs", row.guarantees.of},
          {"guaranteed_jobs_late", row.guarantees.missed()},
          {"bursts", row.bursts.of},
          {"bursts_served", row.bursts.met},
          {"deadlines", row.deadlines.of},
          {"deadlines_met", row.deadlines.met},
          {"service_demand", view(row.service_demand)},
          {"service_demand_met", view(row.service_demand_met)},
          {"stops", all_stops},
          {"stops_by_outcome", stops},
          {"idle_gpus_reclaimed", view(row.idle_gpus_reclaimed)}};
}

Json named_job_view(const HistoryJob& job) {
  const JobRequest& request = job.request;
  return {{"id", view(job.id)},         {"label", job.label},         {"name", view(request.name)},
          {"team", request.team},       {"user", view(request.user)}, {"gpus", view(request.resources.gpus)},
          {"state", name_of(job.state)}};
}

Json underused_view(const History& history, const UnderusedJob& job) {
  return {{"job", named_job_view(history.job(job.job))},
          {"measured", view(job.activity.measured)},
          {"active", view(job.activity.active)},
          {"memory_peak", memory_view(job.activity.peak_memory)},
          {"cause", name_of(job.cause)},
          {"neighbours", list_view(job.neighbours, [&](JobId id) { return named_job_view(history.job(id)); })}};
}

Json restarting_view(const History& history, const RestartingJob& job) {
  return {{"job", named_job_view(history.job(job.job))},
          {"runs", job.runs},
          {"outcome", name_of(job.outcome)},
          {"allocated", view(job.allocated)},
          {"lost", view(job.lost)}};
}

Json mean_view(std::optional<double> gpus) {
  return gpus ? Json(std::max(0.0, std::round(*gpus * 100) / 100)) : Json{};
}

Json budget_view(const TeamSeries& team, GpuTime BudgetPoint::* part) {
  if (std::ranges::none_of(team.budget, &std::optional<BudgetPoint>::has_value)) return {};
  return list_view(team.budget, [&](const std::optional<BudgetPoint>& point) { return part_view(point, part); });
}

Json team_series_view(const TeamSeries& team) {
  return {{"team", team.team},
          {"leaf", team.is_leaf},
          {"allocated", list_view(team.allocated, mean_view)},
          {"charged", list_view(team.charged, mean_view)},
          {"waiting", list_view(team.waiting, mean_view)},
          {"guarantee", list_view(team.guarantee, mean_view)},
          {"fair_share", list_view(team.fair_share, mean_view)},
          {"budget", budget_view(team, &BudgetPoint::amount)},
          {"budget_spent", budget_view(team, &BudgetPoint::spent)}};
}

}  // namespace

Json report_view(const History& history, const ReportQuery& query, std::vector<std::string> notes) {
  const Report report = report_on(history, query);
  if (const auto& total = report.total.lending;
      query.by == ReportBy::team && total && total->borrowed_inside > GpuTime{}) {
    notes.emplace_back(
        "what a team borrows inside its own branch of the tree is not borrowed by the branch, or in the total; there "
        "it counts as borrowed inside");
  }
  return {{"from", view(history.span.from)},
          {"until", view(history.span.until)},
          {"timezone", history.policies.last().zone.name()},
          {"by", name_of(report.by)},
          {"has_data", report.has_data},
          {"notes", notes},
          {"cluster",
           {{"capacity", view(report.capacity)},
            {"available", view(report.available)},
            {"allocated", view(report.allocated)},
            {"lost", view(report.lost)},
            {"availability", ratio_view(report.available, report.capacity)},
            {"occupancy", ratio_view(report.allocated - report.lost, report.capacity)},
            {"utilization", ratio_view(report.activity.active, report.activity.measured)}}},
          {"total", row_view(report.total)},
          {"rows", list_view(report.rows, row_view)},
          {"underused", list_view(report.underused, [&](const auto& job) { return underused_view(history, job); })},
          {"restarting", list_view(report.restarting, [&](const auto& job) { return restarting_view(history, job); })}};
}

Json series_view(const History& history, Time from) {
  const Series series = series_of(history, from);
  return {{"times", list_view(series.times, [](Time time) { return view(time); })},
          {"timezone", history.policies.last().zone.name()},
          {"cluster",
           {{"capacity", list_view(series.capacity, mean_view)},
            {"available", list_view(series.available, mean_view)},
            {"allocated", list_view(series.allocated, mean_view)},
            {"lost", list_view(series.lost, mean_view)},
            {"waiting", list_view(series.waiting, mean_view)},
            {"active", list_view(series.active, mean_view)}}},
          {"teams", list_view(series.teams, team_series_view)}};
}

}  // namespace allot::server
