#include "cli/teams/inventory_tables.hpp"

#include <fmt/core.h>

#include "formats/table.hpp"

namespace allot::cli {
namespace {

std::string gpu_hours_of(const Json& hours) {
  const auto value = hours.get<double>();
  return fmt::format("{:.{}f}", value, value == 0 || value >= 10 ? 0 : 1);
}

Table needs_table(const Json& needs, const Zone& zone) {
  Table table{{"id", "project", "team", "model", "memory", "data", "deadline", "at once", "peak", "GPU-hours", "used",
               "short", "verdict"}};
  for (const Json& need : needs) {
    const Json& used = need.at("used_gpu_hours");
    table.add({text_of(need.at("id")), text_of(need.at("project")), text_of(need.at("team")),
               text_of(need.at("gpu_model")), memory_in(need.at("gpu_memory")), text_of(need.at("data")),
               clock_time_of(need.at("deadline"), zone), text_of(need.at("concurrency")), text_of(need.at("peak_gpus")),
               gpu_hours_of(need.at("gpu_hours")), used.is_null() ? "-" : gpu_hours_of(used),
               gpu_hours_of(need.at("short_gpu_hours")), text_of(need.at("verdict"))});
  }
  return table;
}

std::string misfits_of(const Json& inventory) {
  std::string lines;
  for (const Json& need : inventory.at("needs")) {
    if (need.at("verdict") == "fits" || need.at("verdict") == "met") continue;
    lines += fmt::format("Need {}, {}: {}.\n", text_of(need.at("id")), text_of(need.at("project")),
                         text_of(need.at("text")));
  }
  for (const Json& shortage : inventory.at("shortages")) {
    lines += fmt::format("Shortage: {}.\n", text_of(shortage.at("text")));
  }
  return lines.empty() ? "Every need fits.\n" : lines;
}

std::string capacity_of(const Json& stocks, const Zone& zone) {
  if (stocks.empty()) return "The cluster has no GPUs.\n";
  Table table{{"model", "memory", "data", "GPUs", "GPU-hours", "needed"}};
  for (const Json& stock : stocks) {
    table.add({text_of(stock.at("gpu_model")), memory_in(stock.at("gpu_memory")),
               stock.at("data").empty() ? "-" : list_of(stock.at("data")), text_of(stock.at("gpus")),
               gpu_hours_of(stock.at("gpu_hours")), gpu_hours_of(stock.at("needed_gpu_hours"))});
  }
  return fmt::format("Capacity until {}:\n{}", clock_time_of(stocks.front().at("until"), zone), table.render());
}

std::string unstated_of(const Json& uses) {
  Table table{{"project", "team", "GPU-hours"}};
  for (const Json& use : uses) {
    table.add({text_of(use.at("project")), text_of(use.at("team")), gpu_hours_of(use.at("used_gpu_hours"))});
  }
  return uses.empty() ? "" : "\nUsed, but stated by no need:\n" + table.render();
}

}  // namespace

std::string inventory_in_words(const Json& inventory, const Zone& zone) {
  const Json& needs = inventory.at("needs");
  if (needs.empty()) return "No needs have been stated.\n";
  const bool has_history = !needs.front().at("used_gpu_hours").is_null();
  std::string notes;
  for (const Json& note : inventory.at("notes")) notes += fmt::format("\nNote: {}\n", text_of(note));
  return fmt::format("As of {}{}:\n{}\n{}\n{}{}{}", clock_time_of(inventory.at("as_of"), zone),
                     has_history ? "" : ", without a history of what was used", needs_table(needs, zone).render(),
                     misfits_of(inventory), capacity_of(inventory.at("capacity"), zone),
                     unstated_of(inventory.at("unstated")), notes);
}

}  // namespace allot::cli
