#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/framework/command.hpp"
#include "cli/framework/file_options.hpp"
#include "client/discovery.hpp"
#include "formats/cluster_file.hpp"
#include "formats/files.hpp"
#include "formats/plural.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/policy/policy_words.hpp"
#include "formats/policy/price_words.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"
#include "model/policy_checks.hpp"
#include "server/policy/unknown_people.hpp"
#include "services/scaler.hpp"

namespace allot::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string or_dash(std::string text) { return text.empty() ? "-" : std::move(text); }

void print_summary(const Policy& policy, const std::optional<Cluster>& cluster, std::string_view file) {
  const std::vector<const Team*> teams = policy.all_teams();
  if (cluster) {
    fmt::print("{} is valid for {} on {} in {}.\n", file, counted(cluster->gpus().count(), "GPU"),
               counted(std::ssize(cluster->nodes), "node"), counted(std::ssize(cluster->pools()), "pool"));
  } else {
    fmt::print("{} is valid. Add --cluster FILE to check it against the nodes too.\n", file);
  }
  Table table{{"team", "share", "guarantee", "limit", "budget"}};
  for (const Team* team : teams) {
    table.add({team->path, format_thousandths(team->share), or_dash(describe(team->guarantee, policy.zone)),
               or_dash(describe(team->limit, policy.zone)), team->budget ? describe(*team->budget, policy.zone) : "-"});
  }
  if (!teams.empty()) fmt::print("\n{}", table.render());
  if (!policy.reservations.empty() || !policy.services.empty() || !policy.planned_pools.empty()) fmt::print("\n");
  for (const Service& service : policy.services) fmt::print("service {}: {}\n", service.name, describe(service));
  for (const Planning& planning : policy.planned_pools) fmt::print("pool {}: {}\n", planning.pool, describe(planning));
  for (const Reservation& reservation : policy.reservations) {
    fmt::print("reservation {}: {}\n", reservation.name, describe(reservation, policy.zone));
  }
  if (policy.prices) fmt::print("\n");
  for (const auto& [key, value] : describe_prices(policy)) {
    if (value != "none") fmt::print("{}: {}\n", key, value);
  }
}

Json summary_json(const Policy& policy, const std::optional<Cluster>& cluster,
                  const std::vector<std::string>& warnings) {
  Json teams = Json::array();
  for (const Team* team : policy.all_teams()) teams.push_back(team->path);
  Json reservations = Json::array();
  for (const Reservation& reservation : policy.reservations) {
    reservations.push_back({{"name", reservation.name}, {"team", reservation.team}, {"nodes", reservation.nodes}});
  }
  Json services = Json::array();
  for (const Service& service : policy.services)
    services.push_back({{"name", service.name}, {"team", service.replica.team}});
  Json pools;
  if (cluster) {
    for (const std::string& pool : cluster->pools())
      pools.push_back({{"name", pool}, {"gpus", cluster->gpus_in(pool).count()}});
  }
  return {{"valid", true},        {"teams", teams},      {"pools", pools}, {"reservations", reservations},
          {"services", services}, {"warnings", warnings}};
}

int check(const Arguments& arguments) {
  const std::string& path = arguments.text("POLICY");
  const std::string file = file_name(path);
  Policy policy = read_policy(path, encoding_of(arguments, path));
  std::optional<Cluster> cluster;
  if (const auto nodes = arguments.find("cluster")) {
    cluster = read_cluster(*nodes, policy.zone, encoding_of(arguments, *nodes));
    policy = fit_to_cluster(std::move(policy), *cluster, file);
    check_services(policy, *cluster, file, Time{});
  }
  std::vector<std::string> warnings = policy_warnings(policy, cluster ? &*cluster : nullptr, file);
  // On a machine that has nothing to do with the cluster, every name would be a warning.
  if (const server::PeopleCheck people = server::check_people(policy, file);
      people.knows_some || client::has_local_server()) {
    warnings.insert(warnings.end(), people.warnings.begin(), people.warnings.end());
  }
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", printable(warning));
  if (arguments.has("json")) {
    fmt::print("{}\n", summary_json(policy, cluster, warnings).dump(2));
  } else {
    print_summary(policy, cluster, file);
  }
  return 0;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Check a policy for mistakes and contradictions",
          .positionals = {{"POLICY", "The policy file, or - for standard input"}},
          .options = {{"cluster", "FILE", "Also check it against this cluster"}, encoding_option()},
          .flags = {{"json", "Print the summary as JSON"}},
          .details = "A refused policy exits with status 2. What is merely odd gets a warning, and status 0.",
          .run = check};
}

}  // namespace allot::cli
