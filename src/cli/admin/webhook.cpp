#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

Positional webhook_positional() { return {"ID", "Its number in 'allot webhook list'"}; }

std::string path_of(const Arguments& arguments) {
  // A URL that is given here by mistake may hold a secret, and so is not sent.
  if (arguments.text("ID").empty() || arguments.text("ID").find_first_not_of("0123456789") != std::string::npos) {
    throw BadInput{"give the webhook's id, a number that 'allot webhook list' shows"};
  }
  return "/webhooks/" + arguments.text("ID");
}

int add(const Arguments& arguments) {
  Json body{{"url", arguments.text("URL")}};
  for (const std::string& list : arguments.all("events")) {
    const std::vector<std::string> kinds = absl::StrSplit(list, ',');
    for (const std::string& kind : kinds) body["events"].push_back(kind);
  }
  const Json hook = Client{}.send("POST", "/webhooks", body);
  if (print_json(arguments, hook)) return 0;
  fmt::print("{}\n", text_of(hook.at("secret")));
  fmt::print(stderr, "This is the secret of webhook {}, which gets {}. It will not be shown again.\n",
             text_of(hook.at("id")), list_of(hook.at("events")));
  return 0;
}

int list_webhooks(const Arguments& arguments) {
  Client client;
  const Json hooks = client.get_all("/webhooks", "webhooks");
  if (print_json(arguments, hooks)) return 0;
  Table table{{"id", "url", "state", "backlog", "dropped", "last failure", "events"}};
  for (const Json& hook : hooks) {
    const Json& failure = hook.at("last_failure");
    table.add({text_of(hook.at("id")), text_of(hook.at("url")), hook.at("failing") == true ? "failing" : "ok",
               text_of(hook.at("backlog")), text_of(hook.at("dropped")),
               failure.is_null()
                   ? "-"
                   : clock_time_of(failure.at("time"), client.zone()) + ": " + text_of(failure.at("message")),
               list_of(hook.at("events"))});
  }
  fmt::print("{}", hooks.empty() ? "There are no webhooks; 'allot webhook add' makes one.\n" : table.render());
  return 0;
}

int remove(const Arguments& arguments) {
  const std::string path = path_of(arguments);
  const Json hook = Client{}.send("DELETE", path, Json::object());
  if (!print_json(arguments, hook)) fmt::print("Webhook {} is removed.\n", text_of(hook.at("id")));
  return 0;
}

int test(const Arguments& arguments) {
  const std::string path = path_of(arguments);
  Client client;
  Json hook = client.post(path + "/test");
  while (hook.at("test").at("state") == "pending") hook = client.get(path, {{"wait", "30"}});
  const bool passed = hook.at("test").at("state") == "passed";
  if (print_json(arguments, hook)) return passed ? 0 : 1;
  if (!passed) {
    throw std::runtime_error{
        fmt::format("the test did not reach {}: {}", text_of(hook.at("url")), text_of(hook.at("test").at("message")))};
  }
  fmt::print("{} took the test.\n", text_of(hook.at("url")));
  return 0;
}

}  // namespace

Commands webhook_commands() {
  return listed({{.name = "webhook add",
                  .summary = "Have events posted to an address, and print the secret that signs them",
                  .positionals = {{"URL", "With https:// or http://"}},
                  .options = {{.name = "events",
                               .value = "KINDS",
                               .help = "Such as job.ended,gpu.out; by default starts, stops, ends and warnings",
                               .repeats = true}},
                  .flags = {json_flag()},
                  .run = add},
                 {.name = "webhook list",
                  .summary = "List the webhooks, with their backlogs and last failures",
                  .flags = {json_flag()},
                  .run = list_webhooks},
                 {.name = "webhook remove",
                  .summary = "Remove a webhook, and forget its backlog",
                  .positionals = {webhook_positional()},
                  .flags = {json_flag()},
                  .run = remove},
                 {.name = "webhook test",
                  .summary = "Post a test to a webhook, and say how that went",
                  .positionals = {webhook_positional()},
                  .flags = {json_flag()},
                  .run = test}});
}

}  // namespace allot::cli
