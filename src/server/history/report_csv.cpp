#include <string>
#include <vector>

#include <fmt/format.h>

#include "formats/csv.hpp"
#include "server/history/report_view.hpp"

namespace allot::server {
namespace {

struct Unit {
  const char* suffix;
  double size;  ///< In the units of the JSON.
};

constexpr Unit plain{"", 1};
constexpr Unit gpu_hours{"_gpu_hours", 3600};
constexpr Unit gibibytes{"_gib", 1 << 30};
constexpr Unit seconds{"_seconds", 1};

struct CsvColumn {
  std::string heading;
  Json::json_pointer figure;
  double unit = 1;
};

std::vector<CsvColumn> csv_columns() {
  std::vector<CsvColumn> columns;
  const auto add = [&](const Unit& unit, std::initializer_list<std::string> keys, const std::string& inside = "") {
    for (const std::string& key : keys) {
      const std::string heading = inside.empty() ? key : fmt::format("{}_{}", inside, key);
      columns.push_back({heading + unit.suffix,
                         (inside.empty() ? Json::json_pointer{} : Json::json_pointer{} / inside) / key, unit.size});
    }
  };
  add(plain, {"jobs", "finished", "failed", "runs"});
  add(gpu_hours, {"allocated", "charged", "measured", "active", "idle", "set_up", "on_storage", "on_network"});
  add(gibibytes, {"memory_allocated", "memory_used", "memory_peak"});
  add(gpu_hours,
      {"guaranteed", "guarantee_used", "reserved", "reserved_used", "borrowed", "lent", "owed", "owed_delivered"});
  add(seconds, {"mean", "p50", "p90", "p99"}, "wait");
  add(plain, {"bursts", "bursts_served", "deadlines", "deadlines_met"});
  add(gpu_hours, {"service_demand", "service_demand_met"});
  add(plain, {"stops", "idle_gpus_reclaimed"});
  add(gpu_hours, {"lost", "borrowed_inside"});
  add(plain, {"guaranteed_jobs", "guaranteed_jobs_late"});
  return columns;
}

/// Empty for what is unknown.
std::string figure_cell(const Json& row, const CsvColumn& column) {
  if (!row.contains(column.figure) || row.at(column.figure).is_null()) return "";
  std::string text = fmt::format("{:.3f}", row.at(column.figure).get<double>() / column.unit);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

std::string report_as_csv(const Json& report) {
  const std::vector<CsvColumn> columns = csv_columns();
  std::string csv = report.at("by").get<std::string>();
  for (const CsvColumn& column : columns) csv += ',' + column.heading;
  csv += '\n';
  if (report.at("has_data") == false) return csv;

  const auto add_line = [&](const std::string& name, const Json& row) {
    csv += csv_text(name);
    for (const CsvColumn& column : columns) csv += ',' + figure_cell(row, column);
    csv += '\n';
  };
  for (const Json& row : report.at("rows"))
    add_line(row.at("name").is_null() ? "" : row.at("name").get<std::string>(), row);
  add_line("(all)", report.at("total"));
  return csv;
}

}  // namespace allot::server
