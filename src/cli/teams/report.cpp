#include <utility>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "cli/offline/replay/replay_history.hpp"
#include "cli/teams/report_text.hpp"
#include "server/history/report_view.hpp"

namespace allot::cli {
namespace {

Json report_on_replay(const Arguments& arguments, const ReportQuery& query) {
  const Inputs inputs = read_inputs(arguments);
  ReplayHistory history{inputs, replay(inputs, inputs.options.strategy)};
  const Zone& zone = inputs.policy.zone;
  if (const std::optional<Time> from = arguments.time_or_ago("from", zone, history.span.until)) {
    if (inputs.options.until && inputs.options.until <= from)
      Arguments::refuse("until", "it must be later than --from");
    history.begin_at(*from);
  }
  return history.report(query);
}

Json report_on_server(const Arguments& arguments, const ReportQuery& query) {
  client::Query keys = query_of(arguments, {}, {"from", "until"});
  keys["by"] = name_of(query.by);
  if (!query.team.empty()) keys["team"] = query.team;
  return Client{}.get("/report", keys);
}

int report(const Arguments& arguments) {
  if (arguments.has("csv") && arguments.has("json")) Arguments::refuse("csv", "it cannot be given with --json");
  const ReportQuery query{.by = arguments.choice<ReportBy>("by").value_or(ReportBy::team),
                          .team = arguments.find("team").value_or("")};
  const Json report =
      asks_for_a_replay(arguments) ? report_on_replay(arguments, query) : report_on_server(arguments, query);
  if (print_json(arguments, report)) return 0;
  if (!arguments.has("csv")) {
    fmt::print("{}", report_as_text(report));
    return 0;
  }
  fmt::print("{}", server::report_as_csv(report));
  if (report.at("has_data") == false) fmt::print(stderr, "note: no job waited or ran in that period\n");
  for (const Json& note : report.at("notes")) fmt::print(stderr, "note: {}\n", text_of(note));
  return 0;
}

}  // namespace

Command report_command() {
  std::vector<Option> options{
      {"by", "KEY", "team (the default), user, class, pool, project or size"},
      {"team", "TEAM", "Only this team and its subtree"},
      {"from", "TIME", "From this time, or this far back (7d); 30 days, or a whole replay, by default"}};
  for (Option& option : replay_options(false)) {
    if (option.name == "until")
      option.help = "Until this time; now, or a replay's last arrival, by default; 'end' for all of a replay";
    options.push_back(std::move(option));
  }
  return {.name = "report",
          .summary = "Show what was allocated, used and lent in a period, and how long jobs waited",
          .options = std::move(options),
          .flags = {{"csv", "Print the rows as CSV"}, json_flag()},
          .details = "It reads the server's history or, with --cluster, --policy and --jobs, a replay.",
          .run = report};
}

}  // namespace allot::cli
