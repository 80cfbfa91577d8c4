#include <sstream>

#include <fmt/core.h>

#include "cli/admin/stakes.hpp"
#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "http_client/url.hpp"

namespace allot::cli {
namespace {

std::string when_of(const Json& reservation) {
  const std::string when = text_of(reservation.at("when"));
  return when.empty() ? "always" : when;
}

int reserve(const Arguments& arguments) {
  Json body = body_of(arguments, {"team", "gpus", "pool", "days", "hours", "lend"});
  body.update(with_consent(schedule_of(arguments), arguments));
  body["name"] = arguments.text("NAME");
  std::istringstream nodes{arguments.find("nodes").value_or("")};
  for (std::string node; std::getline(nodes, node, ',');) body["nodes"].push_back(node);
  Client client;
  const Json made = client.send("POST", "/reservations", body);
  if (print_json(arguments, made)) return 0;
  fmt::print("Reservation {} {} {} for {}, {}.\n", text_of(made.at("name")),
             arguments.has("dry-run") ? "would reserve" : "reserves", list_of(made.at("nodes")),
             text_of(made.at("team")), when_of(made));
  for (const Json& gap : made.at("uncovered")) {
    fmt::print("{}: {}.\n", arguments.has("force") ? "By force" : "It needs --force", text_of(gap));
  }
  report_stakes(made, arguments, client.zone(), "unreserve it, and reserve it again with --force");
  return 0;
}

int list_reservations(const Arguments& arguments) {
  const Json all = Client{}.get("/reservations").at("reservations");
  if (print_json(arguments, all)) return 0;
  Table table{{"name", "team", "nodes", "when", "open", "lent when idle", "made by"}};
  const auto yes_or_no = [](const Json& value) { return value == true ? "yes" : "no"; };
  for (const Json& one : all) {
    table.add({text_of(one.at("name")), text_of(one.at("team")), list_of(one.at("nodes")), when_of(one),
               yes_or_no(one.at("open")), yes_or_no(one.at("lend")),
               one.at("in_policy") == true ? "the policy" : "allot reserve"});
  }
  fmt::print("{}", all.empty() ? "No reservations.\n" : table.render());
  return 0;
}

int remove_reservation(const Arguments& arguments) {
  const Json answer =
      Client{}.send("DELETE", "/reservations/" + http_client::percent_encoded(arguments.text("NAME")), Json::object());
  if (!print_json(arguments, answer)) fmt::print("Reservation {} is removed.\n", text_of(answer.at("removed")));
  return 0;
}

}  // namespace

Command reservations_command() {
  return {.name = "reservations", .summary = "List the reservations", .flags = {json_flag()}, .run = list_reservations};
}

Commands reserve_commands() {
  return listed(
      {{.name = "reserve",
        .summary = "Reserve nodes for a team during a time window",
        .positionals = {{"NAME", "A name for the reservation"}},
        .options = {{.name = "team", .value = "TEAM", .help = "Whose it is", .required = true},
                    {"nodes", "NODE,...", "The nodes to reserve"},
                    {"gpus", "N", "Instead of --nodes: let allot choose whole nodes with this many GPUs"},
                    {"pool", "POOL", "The pool to choose them from"},
                    {"from", "TIME", "Such as 2027-03-01T09:00 or +6h; by default, as soon as the nodes can be clear"},
                    {"until", "TIME", "By default, until it is removed"},
                    {"for", "DURATION", "Instead of --until"},
                    {"days", "DAYS", "Recur on these days: mon-fri"},
                    {"hours", "HOURS", "Recur at these hours: 08:00-20:00"},
                    {"lend", "BOOL", "Whether best-effort jobs may use it while it is idle; true by default"}},
        .flags =
            order_flags("Even if it leaves a guarantee uncovered; and stop the runs in its way, whatever they lose"),
        .run = reserve},
       {.name = "unreserve",
        .summary = "Remove a reservation that 'allot reserve' made",
        .positionals = {{"NAME", "The reservation"}},
        .flags = {json_flag()},
        .run = remove_reservation}});
}

}  // namespace allot::cli
