#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "cli/framework/file_options.hpp"
#include "cli/offline/replay/replay.hpp"
#include "cli/teams/inventory_tables.hpp"
#include "formats/cluster_file.hpp"
#include "formats/files.hpp"
#include "formats/needs_file.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/text.hpp"
#include "http_client/url.hpp"
#include "model/source_location.hpp"
#include "os/process.hpp"
#include "server/api/inventory_view.hpp"
#include "server/policy/orders.hpp"

namespace allot::cli {
namespace {

int print_inventory(const Arguments& arguments, const Json& inventory, const Zone& zone) {
  if (!print_json(arguments, inventory)) fmt::print("{}", inventory_in_words(inventory, zone));
  return 0;
}

int show_inventory(const Arguments& arguments) {
  Client client;
  const Json inventory = client.get("/inventory");
  return print_inventory(arguments, inventory, client.zone());
}

int check_against(const Arguments& arguments, InventoryBasis basis) {
  const Zone zone = basis.policy == nullptr ? Zone{} : basis.policy->zone;
  basis.now = arguments.time("at", zone, basis.now).value_or(basis.now);
  const std::string& path = arguments.text("FILE");
  const std::string name = file_name(path);
  NeedsFile file = parse_needs(read_text(path, encoding_of(arguments, path)), name, {.zone = zone, .now = basis.now},
                               notation_of(arguments));
  for (const Need& need : file.needs) {
    try {
      if (basis.policy != nullptr && !need.team.empty()) server::team_named(*basis.policy, need.team);
    } catch (const BadInput& mistake) {
      refuse_at({name, need.line}, mistake.what());
    }
  }
  for (const std::string& note : file.notes) fmt::print(stderr, "note: {}\n", printable(note));
  return print_inventory(arguments, server::inventory_view(take_inventory(std::move(file.needs), basis)), zone);
}

int check_inventory(const Arguments& arguments) {
  const auto is_for_a_replay = [&](const Option& option) {
    constexpr auto of_both = std::to_array<std::string_view>({"cluster", "policy", "encoding", "dates", "decimal"});
    return std::ranges::count(of_both, option.name) == 0 && arguments.has(option.name);
  };
  if (std::ranges::any_of(replay_options(false), is_for_a_replay)) {
    const Inputs inputs = read_inputs(arguments);
    const History history = history_of(inputs, replay(inputs, inputs.options.strategy));
    return check_against(
        arguments, {.now = history.known_until, .cluster = inputs.cluster, .policy = &inputs.policy, .past = &history});
  }
  const std::optional<std::string> path = arguments.find("policy");
  const Policy policy = path ? read_policy(*path, encoding_of(arguments, *path)) : Policy{};
  const std::string& nodes = arguments.text("cluster");
  const Cluster cluster = read_cluster(nodes, policy.zone, encoding_of(arguments, nodes));
  return check_against(arguments, {.now = std::chrono::floor<std::chrono::minutes>(os::now()),
                                   .cluster = cluster,
                                   .policy = path ? &policy : nullptr});
}

int import_needs(const Arguments& arguments) {
  const std::string& path = arguments.text("FILE");
  Json body = {{"text", read_text(path, encoding_of(arguments, path))}, {"file", file_name(path)}};
  body.update(body_of(arguments, {"dates", "decimal"}));
  const Json answer = Client{}.send("PUT", "/inventory", body);
  for (const Json& note : answer.at("notes")) fmt::print(stderr, "note: {}\n", text_of(note));
  if (print_json(arguments, answer)) return 0;
  fmt::print("Stated {}, in place of {}. 'allot inventory show' says whether they fit.\n",
             count_of(answer.at("stated"), "need"), text_of(answer.at("replaced")));
  return 0;
}

std::string flag_of(const NeedField& field) {
  std::string flag{field.name};
  std::ranges::replace(flag, '_', '-');
  return flag;
}

int add_need(const Arguments& arguments) {
  Json body = Json::object();
  if (const auto team = os::variable("ALLOT_TEAM")) body["team"] = *team;
  for (const NeedField& field : need_fields()) body.update(body_of(arguments, {flag_of(field)}));
  const Json answer = Client{}.send("POST", "/inventory", body);
  if (print_json(arguments, answer)) return 0;
  fmt::print("Stated need {}. 'allot inventory show' says whether it fits.\n", text_of(answer.at("id")));
  return 0;
}

int remove_need(const Arguments& arguments) {
  const Json answer =
      Client{}.send("DELETE", "/inventory/" + http_client::percent_encoded(arguments.text("ID")), Json::object());
  if (!print_json(arguments, answer)) fmt::print("Need {} is removed.\n", text_of(answer.at("removed")));
  return 0;
}

std::vector<Option> need_options() {
  std::vector<Option> options;
  for (const NeedField& field : need_fields()) {
    options.push_back({flag_of(field), std::string{field.value}, std::string{field.help}, field.required});
  }
  return options;
}

std::vector<Option> check_options() {
  std::vector<Option> options = replay_options(false);
  std::ranges::find(options, "cluster", &Option::name)->required = true;
  options.push_back({"at", "TIME", "Compare as of this time; by default now, or the end of the replay"});
  return options;
}

}  // namespace

Commands inventory_commands() {
  const Positional file{"FILE", "The needs, as CSV; - for standard input"};
  return listed({{.name = "inventory show",
                  .summary = "Compare what projects need with capacity, and with what they have used",
                  .flags = {json_flag()},
                  .run = show_inventory},
                 {.name = "inventory add",
                  .summary = "State what a project needs",
                  .options = need_options(),
                  .flags = {json_flag()},
                  .run = add_need},
                 {.name = "inventory import",
                  .summary = "State the needs in a file, in place of its projects' earlier ones",
                  .positionals = {file},
                  .options = with_notation_options({encoding_option()}),
                  .flags = {json_flag()},
                  .run = import_needs},
                 {.name = "inventory remove",
                  .summary = "Remove a need",
                  .positionals = {{"ID", "The need"}},
                  .flags = {json_flag()},
                  .run = remove_need},
                 {.name = "inventory check",
                  .summary = "Compare a file of needs with a cluster, without a server",
                  .positionals = {file},
                  .options = check_options(),
                  .flags = {json_flag()},
                  .details = "With --policy and --jobs, what the projects used in that replay counts as well.",
                  .run = check_inventory}});
}

}  // namespace allot::cli
