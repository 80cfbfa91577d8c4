#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

std::string hours_of(const Json& hours) {
  const auto value = hours.get<double>();
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", std::round(value * 1000) / 1000);
}

std::string budget_left(const Json& budget, const Zone& zone) {
  if (budget.is_null()) return "-";
  const std::string until = budget.at("until").is_null() ? "" : " until " + zone.format(time_of(budget.at("until")));
  return fmt::format("{} of {} GPU-hours{}", hours_of(budget.at("left")), hours_of(budget.at("gpu_hours")), until);
}

/// The last part of its path, indented by its depth.
std::string branch_of(const Json& team) {
  const std::string path = text_of(team.at("team"));
  return std::string(2 * std::ranges::count(path, '/'), ' ') + path.substr(path.rfind('/') + 1);
}

Table table_of(const Json& teams, const std::string& pool, const Zone& zone) {
  Table table{{"team", "guarantee", "limit", "allocated", "borrowed", "lent", "best-effort", "share", "use", "waiting",
               "budget left"}};
  for (const Json& team : teams) {
    if (team.at("pool") != pool) continue;
    const std::string waiting =
        team.at("waiting_jobs") == 0
            ? "-"
            : fmt::format("{}, {}", count_of(team.at("waiting_jobs"), "job"), count_of(team.at("waiting_gpus"), "GPU"));
    table.add({branch_of(team), text_of(team.at("guarantee")), text_of(team.at("limit")), text_of(team.at("held")),
               text_of(team.at("borrowed")), text_of(team.at("lent")), text_of(team.at("best_effort")),
               percent_in(team.at("share"), 0), percent_in(team.at("use"), 0), waiting,
               budget_left(team.at("budget"), zone)});
  }
  return table;
}

/// Each once, by id.
Json exceptions_of(const Json& teams) {
  std::map<Json, Json> by_id;
  for (const Json& team : teams) {
    for (const Json& mention : team.value("exceptions", Json::array())) by_id[mention.at("request")] = mention;
  }
  Json mentions = Json::array();
  for (const auto& [id, mention] : by_id) mentions.push_back(mention);
  return mentions;
}

int teams(const Arguments& arguments) {
  Client client;
  const Json answer = client.get("/teams");
  if (print_json(arguments, answer.at("teams"))) return 0;
  std::set<std::string> pools;
  for (const Json& team : answer.at("teams")) pools.insert(team.at("pool").get<std::string>());
  for (const std::string& pool : pools) {
    if (pools.size() > 1) fmt::print("Pool {}:\n", text_of(pool));
    fmt::print("{}\n", table_of(answer.at("teams"), pool, client.zone()).render());
  }
  fmt::print("Share and use are among siblings, of the GPU time beyond guarantees in the last {}.\n",
             to_string(duration_of(answer.at("window"))));
  fmt::print("{}", mentions_in_words(exceptions_of(answer.at("teams"))));
  return 0;
}

int top_up(const Arguments& arguments) {
  Client client;
  const Json team =
      client.send("POST", "/top-ups", {{"team", arguments.text("TEAM")}, {"gpu_hours", arguments.text("GPU_HOURS")}});
  if (!print_json(arguments, team))
    fmt::print("Team {} now has {}.\n", text_of(team.at("team")), budget_left(team.at("budget"), client.zone()));
  return 0;
}

}  // namespace

Command teams_command() {
  return {.name = "teams",
          .summary = "Show each team's guarantee, GPUs, share and budget",
          .flags = {json_flag()},
          .run = teams};
}

Command budget_top_up_command() {
  return {.name = "budget top-up",
          .summary = "Add to a team's budget for the present period",
          .positionals = {{"TEAM", "A team that has a budget"}, {"GPU_HOURS", "How much to add"}},
          .flags = {json_flag()},
          .run = top_up};
}

}  // namespace allot::cli
