#include <fmt/core.h>

#include "cli/admin/stakes.hpp"
#include "cli/framework/answers.hpp"
#include "cli/framework/file_options.hpp"
#include "formats/files.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

std::string effect_in_words(const Json& effect, const Zone& zone) {
  const Json& kind = effect.at("effect");
  if (kind == "stops") {
    return fmt::format("is stopped ({}) at {}{}", text_of(effect.at("outcome")), moment_of(effect.at("time"), zone),
                       effect.at("message").is_null() ? "" : ", and " + text_of(effect.at("message")));
  }
  if (kind == "becomes-best-effort") return "becomes best-effort";
  if (kind == "loses-tier") return "loses its tier, and waits as a normal job";
  if (kind == "cannot-start") return "can no longer start: " + text_of(effect.at("message"));
  return "starts now";
}

int report_review(const Arguments& arguments, const Json& review, const Zone& zone) {
  for (const Json& warning : review.at("warnings")) fmt::print(stderr, "warning: {}\n", text_of(warning));
  if (print_json(arguments, review)) return 0;
  if (review.at("changes").empty()) fmt::print("No rule changes.\n");
  for (const Json& change : review.at("changes")) fmt::print("{}\n", text_of(change));
  Table table{{"job", "team", "gpus", "effect"}};
  for (const Json& effect : review.at("effects")) {
    table.add({text_of(effect.at("label")), text_of(effect.at("team")), text_of(effect.at("gpus")),
               effect_in_words(effect, zone)});
  }
  const bool has_stakes = !review.at("at_stake").empty();
  if (!review.at("changes").empty() && (!review.at("effects").empty() || !has_stakes))
    fmt::print("\n{}\n", review.at("effects").empty() ? "No job is affected.\n" : table.render());
  report_stakes(review, arguments, zone, "apply the same policy again with --force");
  if (has_stakes) fmt::print("\n");
  fmt::print("Version {} {}.\n", text_of(review.at("version")),
             review.at("applied") == true ? "is now in force" : "stays in force");
  return 0;
}

int apply(const Arguments& arguments) {
  const std::string& path = arguments.text("FILE");
  const std::string text = read_text(path, encoding_of(arguments, path));
  const Json body = with_consent({{"text", text}, {"source", file_name(path)}}, arguments);
  Client client;
  const Json review = client.send("PUT", "/policy", body);
  return report_review(arguments, review, client.zone());
}

int roll_back(const Arguments& arguments) {
  Json body = with_consent(Json::object(), arguments);
  if (arguments.has("VERSION")) body["version"] = arguments.text("VERSION");
  Client client;
  const Json review = client.send("POST", "/policy/rollback", body);
  return report_review(arguments, review, client.zone());
}

/// Whoever has edited that file and looks for the change is told why it is not there.
void warn_of_refused_file(Client& client) {
  const Json refused = client.get("/status").value("policy_file_refused", Json{});
  if (!refused.is_null()) fmt::print(stderr, "warning: the watched policy file is not applied: {}\n", text_of(refused));
}

int show_policy(const Arguments& arguments) {
  client::Query query;
  if (arguments.has("VERSION")) query["version"] = arguments.text("VERSION");
  Client client;
  const Json policy = client.get("/policy", query);
  warn_of_refused_file(client);
  if (!print_json(arguments, policy)) fmt::print("{}", policy.at("text").get<std::string>());
  return 0;
}

int history(const Arguments& arguments) {
  Client client;
  const Json versions = client.get("/policy/history").at("versions");
  warn_of_refused_file(client);
  if (print_json(arguments, versions)) return 0;
  Table table{{"version", "applied", "by", "from", ""}};
  for (const Json& version : versions) {
    table.add({text_of(version.at("version")), moment_of(version.at("applied"), client.zone()),
               text_of(version.at("user")), text_of(version.at("source")),
               version == versions.back() ? "in force" : ""});
  }
  fmt::print("{}", table.render());
  if (const Json reminder = client.get("/review"); !reminder.at("due").is_null()) {
    fmt::print("\nA review {} due at {}.\n", reminder.at("is_due") == true ? "was" : "is",
               moment_of(reminder.at("due"), client.zone()));
  }
  return 0;
}

}  // namespace

Commands policy_commands() {
  return listed(
      {{.name = "policy apply",
        .summary = "Check a policy and put it in force, with no restart",
        .positionals = {{"FILE", "The policy file, or - for standard input"}},
        .options = {encoding_option()},
        .flags = order_flags(),
        .details = "A policy that is refused leaves the old one in force.",
        .run = apply},
       {.name = "policy show",
        .summary = "Print the policy, as it was written",
        .positionals = {{.name = "VERSION", .help = "By default, the one in force", .required = false}},
        .flags = {json_flag()},
        .run = show_policy},
       {.name = "policy history", .summary = "List the policy's versions", .flags = {json_flag()}, .run = history},
       {.name = "policy rollback",
        .summary = "Put an earlier policy back in force, as a new version",
        .positionals = {{.name = "VERSION", .help = "By default, the one before the latest", .required = false}},
        .flags = order_flags(),
        .run = roll_back}});
}

}  // namespace allot::cli
