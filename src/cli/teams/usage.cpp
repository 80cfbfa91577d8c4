
#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

std::string usage_in_hours(const Json& seconds) { return fmt::format("{:.1f}", in_hours(duration_of(seconds))); }

std::string table_of(const Json& rows) {
  std::vector<std::string> headings{"period", "team", "user", "pool"};
  std::erase_if(headings, [&](const std::string& key) { return rows.front().at(key).is_null(); });
  const std::vector<std::string> keys = headings;
  headings.insert(headings.end(), {"runs", "allocated", "charged", "lost work", "measured", "active"});
  Table table{headings};
  for (const Json& row : rows) {
    std::vector<std::string> cells;
    cells.reserve(headings.size());
    for (const std::string& key : keys) cells.push_back(text_of(row.at(key)));
    cells.insert(cells.end(),
                 {text_of(row.at("runs")), usage_in_hours(row.at("allocated")), usage_in_hours(row.at("charged")),
                  usage_in_hours(row.at("lost")), usage_in_hours(row.at("measured")),
                  row.at("measured") == 0 ? "-" : usage_in_hours(row.at("active"))});
    table.add(cells);
  }
  return table.render() + "\nTimes are in GPU-hours.\n";
}

int usage(const Arguments& arguments) {
  const client::Query query = query_of(arguments, {"by", "team", "user"}, {"from", "until"});
  const Json rows = Client{}.get_all("/usage", "usage", query);
  if (!print_json(arguments, rows)) fmt::print("{}", rows.empty() ? "No runs match.\n" : table_of(rows));
  return 0;
}

}  // namespace

Command usage_command() {
  return {.name = "usage",
          .summary = "Add up runs and GPU time, pruned history included",
          .options = {{"by", "KEYS", "Any of day, month, team, user and pool; month,team by default"},
                      {"from", "TIME", "From this day, or this far back (7d)"},
                      {"until", "TIME", "Up to the start of this day"},
                      {"team", "TEAM", "Only this team and its subtree"},
                      {"user", "USER", "Only this user"}},
          .flags = {json_flag()},
          .details =
              "Of the time that was allocated, activity is known for what was measured.\n"
              "Lost work is the part whose work a stop or a node's failure destroyed.",
          .run = usage};
}

}  // namespace allot::cli
