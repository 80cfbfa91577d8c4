#include "formats/policy/policy_file.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "formats/files.hpp"
#include "formats/policy/price_keys.hpp"
#include "formats/policy/service_keys.hpp"
#include "formats/policy/window_keys.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "formats/yaml.hpp"
#include "model/policy_checks.hpp"

namespace allot {
namespace {

using Kind = Yaml::Kind;

constexpr std::int64_t newest_version = 1;
constexpr std::int64_t max_share = 1'000'000;
constexpr std::int64_t max_weight = 1000;

Thousandths parse_share(std::string_view text) { return parse_thousandths(text, max_share); }
Thousandths parse_weight(std::string_view text) { return parse_thousandths(text, max_weight); }

Thousandths parse_value(std::string_view text) {
  const Thousandths value = parse_thousandths(text, max_weight);
  if (value == 0) refuse_value(text, "would keep the team's jobs out of every plan; give at least 0.001");
  return value;
}

std::variant<Gpus, Percent> parse_gpus_or_percent(std::string_view text) {
  if (!text.ends_with('%')) return parse_gpus(text);
  return Percent{parse_thousandths(text.substr(0, text.size() - 1), 100)};
}

/// "the budget of team a", or just "the budget" at the top of the file.
std::string part_of(const Section& owner, std::string_view part) {
  return owner.name().empty() ? std::string{part} : fmt::format("{} of {}", part, owner.name());
}

void check_version(const Section& top) {
  std::int64_t version = newest_version;
  top.read("version", version, [](std::string_view text) { return parse_integer(text, 1, 1'000'000); });
  if (version > newest_version) {
    top.refuse("version", fmt::format("this allot reads version {}, not {}; upgrade it", newest_version, version));
  }
}

Contract read_contract(const Section& owner, Contract contract) {
  const Yaml* value = owner.find("contract");
  if (value == nullptr) return contract;
  const Section section =
      owner.open(*value, part_of(owner, "the contract"),
                 {"min_runtime", "max_min_runtime", "reclaim_after", "grace", "max_loss", "look_ahead", "move_runs"});
  section.read("max_min_runtime", contract.max_min_runtime, parse_duration);
  contract.min_runtime = std::min(contract.min_runtime, contract.max_min_runtime);
  section.read("min_runtime", contract.min_runtime, parse_duration);
  if (contract.min_runtime > contract.max_min_runtime) {
    section.refuse("min_runtime", fmt::format("{} is above max_min_runtime, {}; lower it, or raise max_min_runtime",
                                              to_string(contract.min_runtime), to_string(contract.max_min_runtime)));
  }
  section.read("reclaim_after", contract.reclaim_after, parse_duration);
  section.read("grace", contract.grace, parse_duration);
  section.read("max_loss", contract.max_loss, parse_max_loss);
  section.read("look_ahead", contract.look_ahead, parse_duration);
  section.read("move_runs", contract.move_runs, parse_bool);
  return contract;
}

Express read_express(const Section& top, const Yaml& value) {
  const Section section = top.open(value, "express", {"min_runtime", "gpus_per_user", "gpu_hours_per_day"});
  Express express;
  section.read("min_runtime", express.min_runtime, parse_duration);
  section.read("gpus_per_user", express.gpus_per_user, parse_gpus);
  section.read("gpu_hours_per_day", express.gpu_time_per_day, parse_gpu_hours);
  return express;
}

std::vector<std::string> read_tiers(const Section& top) {
  std::vector<std::string> tiers = top.names("tiers");
  for (const std::string& tier : tiers) {
    if (tier == normal_tier || tier == best_effort_tier) {
      top.refuse("tiers", fmt::format("'{}' always exists; list only the tiers above normal", tier));
    }
  }
  return tiers;
}

void read_classes(const Section& top, const Yaml& value, Policy& policy) {
  const Section classes = top.open(value, "classes");
  classes.allow_only(names<WorkloadClass>);
  for (const Yaml& entry : classes.entries()) {
    const Section section =
        classes.open(entry, "class " + entry.key,
                     {"min_runtime", "time_limit", "idle_timeout", "preemptible", "resumable", "checkpoints"});
    ClassDefaults& defaults = policy.classes.at(parse_one_of(entry.key, names<WorkloadClass>));
    section.read("min_runtime", defaults.min_runtime, parse_duration);
    section.read("time_limit", defaults.time_limit, parse_positive_duration);
    section.read("idle_timeout", defaults.idle_timeout, parse_positive_duration);
    section.read("preemptible", defaults.preemptible, parse_bool);
    section.read("resumable", defaults.resumable, parse_bool);
    section.read("checkpoints", defaults.checkpoints, parse_bool);
  }
}

Amount read_amount(const Section& owner, std::string_view key, const Zone& zone) {
  const Yaml* value = owner.find(key);
  if (value == nullptr) return {};
  if (value->kind == Kind::nothing) owner.refuse(key, "the value is missing; give a number of GPUs, or remove the key");
  Amount rules;
  for (const Yaml& item : value->items()) {
    AmountRule& rule = rules.emplace_back(AmountRule{.line = item.line});
    if (item.kind != Kind::map) {
      rule.gpus = owner.convert(item, key, parse_gpus_or_percent);
      continue;
    }
    const Section section = owner.open(item, part_of(owner, fmt::format("the {}", key)),
                                       {"gpus", "pool", "days", "hours", "from", "until"});
    rule.gpus = section.get("gpus", parse_gpus_or_percent);
    section.read("pool", rule.pool, parse_name);
    rule.when = read_window(section, zone);
  }
  return rules;
}

Budget read_budget(const Section& team, const Yaml& value, const Zone& zone) {
  const Section section =
      team.open(value, part_of(team, "the budget"), {"gpu_hours", "per", "from", "until", "then", "weights"});
  Budget budget{.amount = section.get("gpu_hours", parse_gpu_hours)};
  section.read("per", budget.per, parse_named<Period>);
  if (const Window dates = read_window(section, zone); dates != Window{}) {
    if (section.find("per") != nullptr) {
      section.refuse("per", "a budget is renewed or granted once; keep either 'per', or 'from' and 'until'");
    }
    budget.per = Span{dates.has_start() ? dates.from : Time{}, dates.until};
  }
  section.read("then", budget.then, parse_named<WhenSpent>);
  if (const Yaml* by_model = section.find("weights")) {
    const Section weights = section.open(*by_model, part_of(team, "the weights"));
    for (const Yaml& entry : weights.entries()) budget.weights[entry.key] = weights.get(entry.key, parse_weight);
  }
  return budget;
}

/// `[production]`, `{production: {gpus: 24}}`, or a list of both kinds.
std::vector<TierGrant> read_grants(const Section& team, const Yaml& value, const Policy& policy) {
  std::vector<TierGrant> grants;
  const auto grant = [&](const Yaml& place, const std::string& tier) -> TierGrant& {
    if (std::ranges::find(policy.tiers, tier) == policy.tiers.end()) {
      team.refuse(place, "tiers",
                  fmt::format("{} is not among the policy's own 'tiers'; {}", in_quotes(tier),
                              policy.tiers.empty() ? "list it there" : suggest(tier, policy.tiers)));
    }
    if (std::ranges::find(grants, tier, &TierGrant::tier) != grants.end()) {
      team.refuse(place, "tiers", fmt::format("{} is granted twice; keep one", in_quotes(tier)));
    }
    return grants.emplace_back(TierGrant{.tier = tier});
  };
  for (const Yaml& item : value.items()) {
    if (item.kind != Kind::map) {
      grant(item, team.convert(item, "tiers", parse_name));
      continue;
    }
    for (const Yaml& entry : item.children) {
      TierGrant& bounded = grant(entry, entry.key);
      team.open(entry, part_of(team, "tier " + entry.key), {"gpus"}).read("gpus", bounded.gpus, parse_gpus);
    }
  }
  return grants;
}

Lend read_lend(const Section& team, const Yaml& value) {
  const Section section = team.open(value, part_of(team, "lend"), {"gpus", "only_stoppable"});
  Lend lend;
  section.read("gpus", lend.gpus, parse_gpus);
  section.read("only_stoppable", lend.only_stoppable, parse_bool);
  return lend;
}

PerUser read_per_user(const Section& team, const Yaml& value, const Zone& zone) {
  const Section section = team.open(value, part_of(team, "per_user"), {"limit", "fair_share"});
  PerUser per_user{.limit = read_amount(section, "limit", zone)};
  section.read("fair_share", per_user.fair_share, parse_bool);
  return per_user;
}

std::string parse_team_name(std::string_view text) {
  if (text.find('/') != std::string_view::npos) refuse_value(text, "has a '/'; put a child under its parent's 'teams'");
  if (parse_name(text) != text) refuse_value(text, "begins or ends with a space; remove it");
  return std::string{text};
}

std::vector<Team> read_teams(const Section& owner, const Yaml& value, const Team& parent, Policy& policy);

Team read_team(const Section& siblings, const Yaml& entry, const Team& parent, Policy& policy) {
  const std::string name = siblings.key_of(entry, parse_team_name);
  Team team{.path = parent.path.empty() ? name : parent.path + '/' + name, .value = parent.value, .line = entry.line};
  const Section section =
      siblings.open(entry, "team " + team.path,
                    {"share", "guarantee", "limit", "lend", "budget", "tiers", "data", "members", "managers",
                     "per_user", "max_priority", "value", "contract", "accounts", "namespaces", "services", "teams"});
  section.read("share", team.share, parse_share);
  team.guarantee = read_amount(section, "guarantee", policy.zone);
  team.limit = read_amount(section, "limit", policy.zone);
  if (const Yaml* lend = section.find("lend")) team.lend = read_lend(section, *lend);
  if (const Yaml* budget = section.find("budget")) team.budget = read_budget(section, *budget, policy.zone);
  if (const Yaml* tiers = section.find("tiers")) team.tiers = read_grants(section, *tiers, policy);
  team.data = section.names("data");
  if (section.find("members") != nullptr) team.members = section.names("members");
  team.managers = section.names("managers");
  if (const Yaml* per_user = section.find("per_user")) team.per_user = read_per_user(section, *per_user, policy.zone);
  section.read("max_priority", team.max_priority, parse_priority);
  section.read("value", team.value, parse_value);
  team.contract = read_contract(section, parent.contract);
  team.accounts = section.names("accounts");
  team.namespaces = section.names("namespaces");
  for (Service& service : read_services(section, team.path)) policy.services.push_back(std::move(service));
  if (const Yaml* children = section.find("teams")) team.teams = read_teams(section, *children, team, policy);
  for (const std::string_view key : {"accounts", "namespaces"}) {
    if (!team.teams.empty() && section.find(key) != nullptr) {
      section.refuse(key, "jobs belong to teams without teams of their own; move the key to one of those");
    }
  }
  return team;
}

std::vector<Team> read_teams(const Section& owner, const Yaml& value, const Team& parent, Policy& policy) {
  const Section section = owner.open(value, part_of(owner, "the teams"));
  std::vector<Team> teams;
  for (const Yaml& entry : section.entries()) teams.push_back(read_team(section, entry, parent, policy));
  return teams;
}

Reservation read_reservation(const Section& top, const Yaml& item, const Zone& zone) {
  const Yaml* name = item.find("name");
  const Section section = top.open(item, name == nullptr ? "a reservation" : "reservation " + printable(name->text),
                                   {"name", "team", "nodes", "gpus", "pool", "from", "until", "days", "hours", "lend"});
  Reservation reservation{.name = section.get("name", parse_name),
                          .team = section.get("team", parse_name),
                          .nodes = section.names("nodes"),
                          .when = read_window(section, zone),
                          .line = item.line};
  section.read("gpus", reservation.gpus, [](std::string_view text) { return Gpus{parse_integer(text, 1, max_gpus)}; });
  if (reservation.gpus && !reservation.nodes.empty()) section.refuse("gpus", "give either 'nodes' or 'gpus', not both");
  section.read("pool", reservation.pool, parse_name);
  section.read("lend", reservation.lend, parse_bool);
  return reservation;
}

}  // namespace

Policy parse_policy(std::string_view text, std::string_view file) {
  const Yaml document = parse_yaml(text, file);
  const Section top{document, file};
  check_version(top);  // First, since a newer version has keys that this one does not know.
  top.allow_only(std::to_array<std::string_view>({"version", "timezone", "fair_share", "contract", "express", "tiers",
                                                  "classes", "teams", "pools", "reservations", "administrators",
                                                  "read_only", "prices", "review"}));

  Policy policy;
  top.read("timezone", policy.zone, parse_zone);
  if (const Yaml* fair_share = top.find("fair_share")) {
    top.open(*fair_share, "fair_share", {"window"}).read("window", policy.window, parse_positive_duration);
  }
  policy.contract = read_contract(top, {});
  if (const Yaml* express = top.find("express")) policy.express = read_express(top, *express);
  policy.tiers = read_tiers(top);
  policy.administrators = top.names("administrators");
  policy.read_only = top.names("read_only");
  if (const Yaml* classes = top.find("classes")) read_classes(top, *classes, policy);
  policy.teams = read_teams(top, top.require("teams"), Team{.contract = policy.contract}, policy);
  if (const Yaml* reservations = top.find("reservations")) {
    for (const Yaml& item : reservations->items())
      policy.reservations.push_back(read_reservation(top, item, policy.zone));
  }
  policy.planned_pools = read_planned_pools(top);
  policy.prices = read_prices(top, policy);
  if (const Yaml* review = top.find("review")) {
    policy.review_every = top.open(*review, "review", {"every"}).get("every", parse_positive_duration);
  }
  check_policy(policy, file);
  return policy;
}

Policy read_policy(const std::string& path, const TextEncoding& encoding) {
  return parse_policy(read_text(path, encoding), file_name(path));
}

}  // namespace allot
