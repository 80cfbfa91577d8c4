#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

int audit(const Arguments& arguments) {
  const client::Query query = query_of(arguments, {"user", "action"}, {"since"});
  Client client;
  const Json entries = client.get_all("/audit", "entries", query);
  if (print_json(arguments, entries)) return 0;
  const Zone zone = client.zone();
  Table table{{"time", "who", "known by", "action", "change"}};
  for (const Json& entry : entries) {
    table.add({clock_time_of(entry.at("time"), zone), text_of(entry.at("user")), text_of(entry.at("via")),
               text_of(entry.at("action")), text_of(entry.at("text"))});
  }
  fmt::print("{}", entries.empty() ? "No changes match.\n" : table.render());
  return 0;
}

}  // namespace

Command audit_command() {
  return {.name = "audit",
          .summary = "List every change, and who made it",
          .options = {{"user", "USER", "Only by this user"},
                      {"action", "ACTION", "Only of this kind: policy, job.cancel"},
                      {"since", "TIME", "Only from this time, or this far back (7d)"}},
          .flags = {json_flag()},
          .details = "Administrators see everyone's changes, and others their own.",
          .run = audit};
}

}  // namespace allot::cli
