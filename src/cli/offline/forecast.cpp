#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/framework/command.hpp"
#include "cli/framework/file_options.hpp"
#include "cli/offline/accuracy_report.hpp"
#include "formats/demand_file.hpp"
#include "formats/policy/service_keys.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Three digits, or all those of a whole number.
std::string amount(double value) { return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value); }

int forecast(const Arguments& arguments) {
  const Zone zone = arguments.parsed("timezone", parse_zone).value_or(Zone{});
  const double quantile = arguments.parsed("quantile", parse_quantile).value_or(Service{}.quantile);
  const Duration ahead = arguments.duration("ahead").value_or(std::chrono::minutes{30});
  if (ahead > std::chrono::days{1}) Arguments::refuse("ahead", "that is too far; give at most 1d");

  std::vector<std::pair<std::string, Accuracy>> scores;
  Json json = Json::object();
  Table next{{"next", "at", "latest", "expected", "high"}};
  const std::string& path = arguments.text("FILE");
  for (const DemandRecord& record :
       read_demand_file(path, zone, notation_of(arguments), encoding_of(arguments, path))) {
    DemandForecast forecast{zone, quantile, ahead};
    for (const auto& [span, demand] : record.stretches) forecast.add({span.from, demand});
    scores.emplace_back(record.service, forecast.accuracy());
    Json& entry = json[record.service] = {{"accuracy", accuracy_as_json(forecast.accuracy())}, {"next", nullptr}};
    if (const std::optional<DemandSample> latest = forecast.latest()) {
      const Time time = latest->time + ahead;
      const auto [expected, high] = forecast.at(time);
      entry["next"] = {{"time", in_seconds(time)}, {"expected", expected}, {"high", high}};
      next.add({record.service, zone.format(time), amount(latest->demand), amount(expected), amount(high)});
    }
  }
  fmt::print("{}\n", arguments.has("json") ? json.dump(2) : accuracy_as_text(scores) + "\n" + next.render());
  return 0;
}

}  // namespace

std::string accuracy_as_text(std::span<const std::pair<std::string, Accuracy>> services) {
  Table table{{"forecast", "ahead", "scored", "mean error", "pinball loss", "coverage"}};
  for (const auto& [service, accuracy] : services) {
    if (accuracy.slots == 0) {
      table.add({service, to_string(accuracy.horizon), "0", "-", "-", "-"});
      continue;
    }
    const auto row = [&](std::vector<std::string> cells, const Score& score) {
      cells.insert(cells.end(),
                   {amount(score.error), amount(score.pinball), fmt::format("{:.1f}%", 100 * score.coverage)});
      table.add(std::move(cells));
    };
    row({service, to_string(accuracy.horizon), std::to_string(accuracy.slots)}, accuracy.forecast);
    row({"  naive", "", ""}, accuracy.naive);
  }
  return table.render();
}

Json accuracy_as_json(const Accuracy& accuracy) {
  if (accuracy.slots == 0) return nullptr;
  const auto as_json = [](const Score& score) {
    return Json{{"error", score.error}, {"pinball", score.pinball}, {"coverage", score.coverage}};
  };
  return {{"ahead", in_seconds(accuracy.horizon)},
          {"scored", accuracy.slots},
          {"forecast", as_json(accuracy.forecast)},
          {"naive", as_json(accuracy.naive)}};
}

Command forecast_command() {
  return {.name = "forecast",
          .summary = "Score the forecast of demand on a file of it",
          .positionals = {{"FILE", "CSV with a column time and one for each service; - for standard input"}},
          .options = with_notation_options(
              {{"ahead", "DURATION", "How far ahead to forecast (30m)"},
               {"quantile", "Q", "The quantile of the high demand (0.95)"},
               {"timezone", "ZONE", "Of the days, the weeks and the times without an offset (UTC)"},
               encoding_option()}),
          .flags = {{"json", "Print the result as JSON"}},
          .details = "Each forecast sees only the rows before it. The naive one says that demand stays as it is.",
          .run = forecast};
}

}  // namespace allot::cli
