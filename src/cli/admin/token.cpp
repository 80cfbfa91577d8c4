#include <tuple>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "http_client/url.hpp"

namespace allot::cli {
namespace {

int whoami(const Arguments& arguments) {
  const Json me = Client{}.get("/me");
  if (print_json(arguments, me)) return 0;
  Table table;
  table.add({"user", text_of(me.at("user"))});
  table.add({"role", text_of(me.at("role"))});
  table.add({"known by", text_of(me.at("via"))});
  table.add({"submits to", me.at("teams").empty() ? "no team" : list_of(me.at("teams"))});
  if (!me.at("manages").empty()) table.add({"manages", list_of(me.at("manages"))});
  fmt::print("{}", table.render());
  return 0;
}

int create(const Arguments& arguments) {
  std::ignore = arguments.duration("for");  // So that a mistake names the flag.
  Client client;
  const Json token = client.send("POST", "/tokens", body_of(arguments, {"user", "role", "for", "name"}));
  if (print_json(arguments, token)) return 0;
  fmt::print("{}\n", text_of(token.at("token")));
  fmt::print(stderr, "This is token {}, for {} as {}, until {}. It will not be shown again.\n", text_of(token.at("id")),
             text_of(token.at("user")), text_of(token.at("role")), moment_of(token.at("expires"), client.zone()));
  if (token.at("user") == "root" && token.at("role") != "read-only") {
    fmt::print(stderr, "A token in root's name cannot submit jobs; --user makes one for someone else.\n");
  }
  return 0;
}

int list_tokens(const Arguments& arguments) {
  Client client;
  const Json tokens = client.get_all("/tokens", "tokens");
  if (print_json(arguments, tokens)) return 0;
  Table table{{"id", "name", "user", "role", "state", "expires", "made by"}};
  for (const Json& token : tokens) {
    table.add({text_of(token.at("id")), text_of(token.at("name")), text_of(token.at("user")), text_of(token.at("role")),
               text_of(token.at("state")), moment_of(token.at("expires"), client.zone()),
               text_of(token.at("created_by"))});
  }
  fmt::print("{}", tokens.empty() ? "There are no tokens; 'allot token create' makes one.\n" : table.render());
  return 0;
}

int revoke(const Arguments& arguments) {
  const std::string& id = arguments.text("ID");
  if (id.empty() || id.starts_with("allot_"))
    throw BadInput{"give the token's id, a number that 'allot token list' shows"};
  const Json token = Client{}.send("DELETE", "/tokens/" + http_client::percent_encoded(id), Json::object());
  if (!print_json(arguments, token))
    fmt::print("Token {} of {} is revoked.\n", text_of(token.at("id")), text_of(token.at("user")));
  return 0;
}

}  // namespace

Command whoami_command() {
  return {.name = "whoami",
          .summary = "Say who the server takes you for, and your teams",
          .flags = {json_flag()},
          .run = whoami};
}

Commands token_commands() {
  return listed(
      {{.name = "token create",
        .summary = "Make a token, for use from another machine, and print it",
        .options = {{"user", "USER", "Whose it is; yours by default"},
                    {"role", "ROLE", "The most that it may do: member (the default), read-only or administrator"},
                    {"for", "DURATION", "How long it lasts; 90d by default"},
                    {"name", "TEXT", "What it is for"}},
        .flags = {json_flag()},
        .details = "Put it in ALLOT_TOKEN, beside ALLOT_URL. The server keeps only its hash.",
        .run = create},
       {.name = "token list",
        .summary = "List your tokens, or everyone's for an administrator",
        .flags = {json_flag()},
        .run = list_tokens},
       {.name = "token revoke",
        .summary = "End a token at once",
        .positionals = {{"ID", "Its number in 'allot token list'"}},
        .flags = {json_flag()},
        .run = revoke}});
}

}  // namespace allot::cli
