#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "http_client/url.hpp"
#include "model/exception.hpp"
#include "os/process.hpp"

namespace allot::cli {
namespace {

std::string request_path(const Arguments& arguments) {
  return "/requests/" + http_client::percent_encoded(arguments.text("ID"));
}

std::string deciders_of(const Json& request) {
  const Json& managers = request.at("deciders");
  return managers.empty() ? "an administrator" : list_of(managers) + " or an administrator";
}

/// "Request 12, active: 8 more GPUs of guarantee for research/nlp."
std::string headline_of(const Json& request) {
  return fmt::format("Request {}, {}: {} for {}.\n", text_of(request.at("id")), text_of(request.at("state")),
                     text_of(request.at("text")), text_of(request.at("team")));
}

Table facts_of_request(const Json& request, const Zone& zone) {
  Table facts;
  facts.add({"reason", text_of(request.at("reason"))});
  facts.add({"from", moment_of(request.at("from"), zone)});
  facts.add({"until", moment_of(request.at("until"), zone)});
  if (const Json& source = request.at("out_of"); !source.is_null()) {
    facts.add({"out of", text_of(source) == whole_cluster ? "the cluster" : text_of(source)});
  }
  if (request.at("state") == "pending") facts.add({"waits for", deciders_of(request)});
  return facts;
}

Table steps_of(const Json& request, const Zone& zone) {
  Table table{{"time", "state", "by", "note"}};
  for (const Json& step : request.at("steps")) {
    table.add({clock_time_of(step.at("time"), zone), text_of(step.at("state")), text_of(step.at("by")),
               text_of(step.at("note"))});
  }
  return table;
}

Table sources_of(const Json& request) {
  Table table{{"--out-of", "enough", "what it would mean"}};
  for (const Json& source : request.at("sources")) {
    table.add({text_of(source.at("team")), source.at("enough") == true ? "yes" : "no", text_of(source.at("text"))});
  }
  return table;
}

int print_request(const Arguments& arguments, const Json& request, const Zone& zone) {
  if (print_json(arguments, request)) return 0;
  fmt::print("{}\n{}", headline_of(request), facts_of_request(request, zone).render());
  return 0;
}

int ask(const Arguments& arguments) {
  Json body = body_of(arguments, {"team", "gpus", "gpu-hours", "tier", "pool", "reason"});
  body.update(schedule_of(arguments));
  body["kind"] = name_of(*arguments.choice<Extra>("KIND"));
  if (const auto team = os::variable("ALLOT_TEAM"); team && !arguments.has("team")) body["team"] = *team;
  Client client;
  const Json request = client.send("POST", "/requests", body);
  return print_request(arguments, request, client.zone());
}

int list_requests(const Arguments& arguments) {
  const bool all = arguments.has("all");
  client::Query query = query_of(arguments, {"team", "user"});
  query["open"] = all ? "false" : "true";
  Client client;
  const Json requests = client.get_all("/requests", "requests", query);
  if (print_json(arguments, requests)) return 0;
  Table table{{"id", "state", "team", "asked by", "for", "until", "reason"}};
  for (const Json& one : requests) {
    table.add({text_of(one.at("id")), one.at("may_decide") == true ? "yours to decide" : text_of(one.at("state")),
               text_of(one.at("team")), text_of(one.at("asked_by")), text_of(one.at("text")),
               clock_time_of(one.at("until"), client.zone()), text_of(one.at("reason"))});
  }
  const char* none = all ? "No requests.\n" : "No open requests; --all shows the closed ones too.\n";
  fmt::print("{}", requests.empty() ? none : table.render());
  return 0;
}

int show_request(const Arguments& arguments) {
  Client client;
  const Json request = client.get(request_path(arguments));
  if (print_json(arguments, request)) return 0;
  print_request(arguments, request, client.zone());
  fmt::print("\n{}", steps_of(request, client.zone()).render());
  if (request.at("may_decide") == true) fmt::print("\n{}", sources_of(request).render());
  return 0;
}

Positional request_positional() { return {"ID", "The request"}; }

/// A command that takes a request one step further, by the route of the same name.
Command step_command(const std::string& verb, std::string summary, std::vector<Option> options = {}) {
  options.push_back({"note", "TEXT", "For the record, which everyone can read"});
  const auto run = [verb](const Arguments& arguments) {
    Client client;
    const Json body = verb == "approve" ? body_of(arguments, {"out-of", "note"}) : body_of(arguments, {"note"});
    const Json request = client.send("POST", request_path(arguments) + '/' + verb, body);
    return print_request(arguments, request, client.zone());
  };
  return {.name = "request " + verb,
          .summary = std::move(summary),
          .positionals = {request_positional()},
          .options = std::move(options),
          .flags = {json_flag()},
          .run = run};
}

Command ask_command() {
  return {.name = "request ask",
          .summary = "Ask for an exception: more than the policy gives your team, for a time",
          .positionals = {{"KIND", "guarantee, limit, budget, tier or reservation"}},
          .options = {{.name = "reason", .value = "TEXT", .help = "Why; everyone can read it", .required = true},
                      {"team", "TEAM", "By default ALLOT_TEAM, or the only one that you are in"},
                      {"gpus", "N", "How many more, or how many to reserve"},
                      {"gpu-hours", "N", "How much more budget"},
                      {"tier", "TIER", "Which tier"},
                      {"pool", "POOL", "For a guarantee, a limit or a reservation, if there are several"},
                      {"from", "TIME", "Such as 2027-03-01T09:00 or +6h; by default, once it is approved"},
                      {"until", "TIME", "When it expires"},
                      {"for", "DURATION", "Instead of --until; counted from --from, or from now"}},
          .flags = {json_flag()},
          .details =
              "  allot request ask guarantee --gpus 8 --for 3d --reason 'Rebuttal due on Friday'\n"
              "  allot request ask tier --tier urgent --gpus 4 --for 12h --reason 'The detector is down'",
          .run = ask};
}

}  // namespace

Commands request_commands() {
  const Option out_of{"out-of", "TEAM",
                      "The team that spares it or gives it up, or / for the cluster; by default the nearest above that "
                      "can spare it"};
  return listed({ask_command(),
                 {.name = "request list",
                  .summary = "List the open requests for exceptions",
                  .options = {{"team", "TEAM", "Only those of this team and the teams below"},
                              {"user", "USER", "Only those that this user made"}},
                  .flags = {{"all", "The closed ones too"}, json_flag()},
                  .run = list_requests},
                 {.name = "request show",
                  .summary = "Show a request, its history, and what you could approve it out of",
                  .positionals = {request_positional()},
                  .flags = {json_flag()},
                  .run = show_request},
                 step_command("approve", "Approve a request, out of what you control", {out_of}),
                 step_command("deny", "Deny a request"),
                 step_command("withdraw", "Take back your pending request"),
                 step_command("end", "End an exception before its time")});
}

}  // namespace allot::cli
