#include "cli/teams/report_text.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "model/run.hpp"

namespace allot::cli {
namespace {

std::string hours_in(const Json& seconds) {
  if (seconds.is_null()) return "-";
  const double hours = in_hours(duration_of(seconds));
  if (hours == 0 || hours >= 100) return fmt::format("{:.0f}", hours);
  return fmt::format("{:.{}f}", hours, hours >= 1 ? 1 : 2);
}

std::string percent_of(const Json& part, const Json& whole) {
  return part.is_null() || whole == 0 ? "-" : percent_in(part.get<double>() / whole.get<double>());
}

struct Column {
  std::string heading;
  std::string needs;  ///< It is shown if the total has more than nothing under this key.
  std::function<std::string(const Json& row)> cell;
};

Column column(std::string heading, const std::string& key, const std::string& needs,
              const std::function<std::string(const Json&)>& text) {
  return {std::move(heading), needs, [key, text](const Json& row) { return text(row.at(key)); }};
}

Column ratio_column(std::string heading, const std::string& part, const std::string& whole) {
  return {std::move(heading), whole,
          [part, whole](const Json& row) { return percent_of(row.at(part), row.at(whole)); }};
}

Column wait_column(const std::string& key) {
  return column("wait " + key, "wait", "wait",
                [key](const Json& wait) { return wait.is_null() ? "-" : roughly(duration_of(wait.at(key))); });
}

std::vector<Column> use_columns() {
  return {column("allocated", "allocated", "allocated", hours_in),
          column("charged", "charged", "allocated", hours_in),
          column("lost work", "lost", "allocated", hours_in),
          column("measured", "measured", "measured", hours_in),
          column("active", "active", "measured", hours_in),
          column("idle", "idle", "measured", hours_in),
          column("set-up", "set_up", "set_up", hours_in),
          column("on storage", "on_storage", "on_storage", hours_in),
          column("on network", "on_network", "on_network", hours_in),
          column("memory", "memory_allocated", "memory_allocated", memory_in),
          column("mean used", "memory_used", "memory_used", memory_in),
          column("peak", "memory_peak", "memory_peak", memory_in)};
}

std::vector<Column> entitlement_columns() {
  return {column("guaranteed", "guaranteed", "guaranteed", hours_in),
          ratio_column("used", "guarantee_used", "guaranteed"),
          column("lent", "lent", "guaranteed", hours_in),
          column("borrowed", "borrowed", "guaranteed", hours_in),
          column("borrowed inside", "borrowed_inside", "borrowed_inside", hours_in),
          column("reserved", "reserved", "reserved", hours_in),
          ratio_column("used", "reserved_used", "reserved"),
          column("fair share", "owed", "owed", hours_in),
          ratio_column("delivered", "owed_delivered", "owed"),
          column("service demand", "service_demand", "service_demand", hours_in),
          ratio_column("met", "service_demand_met", "service_demand")};
}

std::vector<Column> job_columns() {
  return {column("submitted", "jobs", "jobs", text_of),
          column("finished", "finished", "finished", text_of),
          column("failed", "failed", "failed", text_of),
          column("stops", "stops", "stops", text_of),
          wait_column("p50"),
          wait_column("p90"),
          wait_column("p99"),
          column("within guarantee", "guaranteed_jobs", "guaranteed_jobs", text_of),
          column("late", "guaranteed_jobs_late", "guaranteed_jobs", text_of),
          column("bursts", "bursts", "bursts", text_of),
          ratio_column("served", "bursts_served", "bursts"),
          column("deadlines", "deadlines", "deadlines", text_of),
          ratio_column("met", "deadlines_met", "deadlines")};
}

std::string rows_as_table(const Json& report, std::string_view title, std::vector<Column> columns) {
  const Json& total = report.at("total");
  std::erase_if(columns, [&](const Column& column) {
    const auto has_it = [&](const Json& row) { return !row.at(column.needs).is_null(); };
    return !has_it(total) || total.at(column.needs) == 0 || std::ranges::none_of(report.at("rows"), has_it);
  });
  if (columns.empty()) return "";

  std::vector<std::string> headings{report.at("by")};
  for (const Column& column : columns) headings.push_back(column.heading);
  Table table{headings};
  const auto add = [&](const std::string& name, const Json& row) {
    std::vector<std::string> cells{name};
    for (const Column& column : columns) cells.push_back(column.cell(row));
    table.add(cells);
  };
  for (const Json& row : report.at("rows")) add(row.at("name").is_null() ? "(none)" : row.at("name"), row);
  add("(all)", total);
  return fmt::format("\n{}\n{}", title, table.render());
}

std::string stops_in_words(const Json& total) {
  if (total.at("stops") == 0) return "";
  std::vector<std::string> counts;
  for (const auto& [outcome, count] : total.at("stops_by_outcome").items()) {
    counts.push_back(fmt::format("{} {}", text_of(count), outcome));
  }
  const Json& reclaimed = total.at("idle_gpus_reclaimed");
  return fmt::format("\nStops: {}.{}\n", fmt::join(counts, ", "),
                     reclaimed == 0 ? "" : fmt::format(" Ending idle runs took back {}.", count_of(reclaimed, "GPU")));
}

std::vector<std::string> cells_naming(const Json& job, std::initializer_list<std::string> more) {
  std::vector<std::string> cells;
  for (const char* key : {"label", "name", "team", "user", "gpus", "state"}) cells.push_back(text_of(job.at(key)));
  cells.insert(cells.end(), more);
  return cells;
}

std::string underused_as_table(const Json& jobs) {
  if (jobs.empty()) return "";
  const std::map<std::string, std::string> causes{{"never-worked", "never began work"},
                                                  {"set-up", "slow set-up"},
                                                  {"storage", "waits for storage"},
                                                  {"network", "waits for the network"},
                                                  {"light-work", "light work"}};
  Table table{
      {"job", "name", "team", "user", "GPUs", "state", "measured", "active", "peak", "mostly", "busy neighbours"}};
  for (const Json& job : jobs) {
    Json neighbours = Json::array();
    for (const Json& neighbour : job.at("neighbours")) neighbours.push_back(neighbour.at("label"));
    const std::string cause = job.at("cause");
    table.add(cells_naming(
        job.at("job"),
        {hours_in(job.at("measured")), percent_of(job.at("active"), job.at("measured")),
         memory_in(job.at("memory_peak")), causes.contains(cause) ? causes.at(cause) : cause, list_of(neighbours)}));
  }
  return "\nJobs that take far more than they use\n" + table.render();
}

std::string restarting_as_table(const Json& jobs) {
  if (jobs.empty()) return "";
  Table table{{"job", "name", "team", "user", "GPUs", "state", "runs", "GPU-hours", "lost work", "mostly"}};
  for (const Json& job : jobs) {
    const std::string outcome = job.at("outcome");
    table.add(
        cells_naming(job.at("job"), {text_of(job.at("runs")), hours_in(job.at("allocated")), hours_in(job.at("lost")),
                                     outcome == name_of(Outcome::finished) ? "exited, and was retried" : outcome}));
  }
  return "\nJobs that restart without finishing\n" + table.render();
}

}  // namespace

std::string report_as_text(const Json& report) {
  const Zone zone = Zone::named(report.at("timezone")).value_or(Zone{});
  const std::string period = fmt::format("from {} until {} ({})", clock_time_of(report.at("from"), zone),
                                         clock_time_of(report.at("until"), zone), zone.name());
  std::string notes;
  for (const Json& note : report.at("notes")) notes += fmt::format("Note: {}\n", text_of(note));
  if (report.at("has_data") == false) {
    const bool is_empty = report.at("from") == report.at("until");
    return (is_empty ? "There is no history in that period.\n" : fmt::format("No job waited or ran {}.\n", period)) +
           notes;
  }
  const Json& cluster = report.at("cluster");
  return fmt::format(
             "Report {}\nThe cluster had {} GPU-hours: availability {}, occupancy {}, lost work {}, utilization "
             "{}.\n{}",
             period, hours_in(cluster.at("capacity")), percent_in(cluster.at("availability")),
             percent_in(cluster.at("occupancy")), percent_of(cluster.at("lost"), cluster.at("capacity")),
             percent_in(cluster.at("utilization")), notes) +
         rows_as_table(report, "Use, in GPU-hours", use_columns()) +
         rows_as_table(report, "Entitlement, in GPU-hours", entitlement_columns()) +
         rows_as_table(report, "Jobs", job_columns()) + stops_in_words(report.at("total")) +
         underused_as_table(report.at("underused")) + restarting_as_table(report.at("restarting"));
}

}  // namespace allot::cli
