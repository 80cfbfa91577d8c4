#include "formats/policy/policy_diff.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/policy/policy_words.hpp"
#include "formats/policy/price_words.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

/// A key and its value in words. Two things of one kind have the same keys in the same order.
using Settings = std::vector<std::pair<std::string, std::string>>;
using Changes = std::vector<PolicyChange>;

std::string or_none(std::string text) { return text.empty() ? "none" : std::move(text); }
std::string words(bool value) { return value ? "true" : "false"; }
std::string words(const std::optional<Duration>& duration) { return duration ? to_string(*duration) : "none"; }
std::string in_order(const std::vector<std::string>& list) { return fmt::format("[{}]", fmt::join(list, ", ")); }

std::string in_any_order(std::vector<std::string> list) {
  std::ranges::sort(list);
  return in_order(list);
}

Settings settings_of(const Contract& contract) {
  return {{"contract.min_runtime", to_string(contract.min_runtime)},
          {"contract.max_min_runtime", to_string(contract.max_min_runtime)},
          {"contract.reclaim_after", to_string(contract.reclaim_after)},
          {"contract.grace", to_string(contract.grace)},
          {"contract.max_loss", to_string(contract.max_loss)},
          {"contract.look_ahead", to_string(contract.look_ahead)},
          {"contract.move_runs", words(contract.move_runs)}};
}

/// What bears on no team's jobs.
Settings housekeeping_of(const Policy& policy) {
  return {{"administrators", in_any_order(policy.administrators)},
          {"read_only", in_any_order(policy.read_only)},
          {"review.every", words(policy.review_every)}};
}

Settings settings_of(const Policy& policy) {
  const std::optional<Express>& express = policy.express;
  Settings settings{
      {"timezone", policy.zone.name()},
      {"fair_share.window", to_string(policy.window)},
      {"tiers", in_order(policy.tiers)},
      {"express", !express
                      ? "off"
                      : fmt::format("up to {} and {}, {} GPU-hours a day", to_string(express->min_runtime),
                                    in_words(express->gpus_per_user), format_gpu_hours(express->gpu_time_per_day))}};
  std::ranges::copy(settings_of(policy.contract), std::back_inserter(settings));
  for (std::size_t kind = 0; kind < policy.classes.size(); ++kind) {
    const ClassDefaults& defaults = policy.classes.at(kind);
    const std::string prefix = fmt::format("classes.{}.", names<WorkloadClass>.at(kind));
    settings.emplace_back(prefix + "min_runtime", words(defaults.min_runtime));
    settings.emplace_back(prefix + "time_limit", words(defaults.time_limit));
    settings.emplace_back(prefix + "idle_timeout", words(defaults.idle_timeout));
    settings.emplace_back(prefix + "preemptible", words(defaults.preemptible));
    settings.emplace_back(prefix + "resumable", words(defaults.resumable));
    settings.emplace_back(prefix + "checkpoints", words(defaults.checkpoints));
  }
  return settings;
}

Settings settings_of(const Team& team, const Zone& zone) {
  std::vector<std::string> grants;
  grants.reserve(team.tiers.size());
  for (const TierGrant& grant : team.tiers) {
    grants.push_back(grant.gpus ? fmt::format("{} up to {}", grant.tier, in_words(*grant.gpus)) : grant.tier);
  }
  return {{"share", format_thousandths(team.share)},
          {"guarantee", or_none(describe(team.guarantee, zone))},
          {"limit", or_none(describe(team.limit, zone))},
          {"lend.gpus", team.lend.gpus ? std::to_string(team.lend.gpus->count()) : "all"},
          {"lend.only_stoppable", team.lend.only_stoppable ? words(*team.lend.only_stoppable) : "not set"},
          {"budget", team.budget ? describe(*team.budget, zone) : "none"},
          {"tiers", in_any_order(grants)},
          {"data", in_any_order(team.data)},
          {"members", team.members ? in_any_order(*team.members) : "not listed"},
          {"managers", in_any_order(team.managers)},
          {"accounts", in_order(team.accounts)},
          {"namespaces", in_order(team.namespaces)},
          {"per_user.limit", or_none(describe(team.per_user.limit, zone))},
          {"per_user.fair_share", words(team.per_user.fair_share)},
          {"max_priority", team.max_priority ? std::to_string(*team.max_priority) : "none"}};
}

Settings settings_of(const Service& service) {
  const JobRequest& replica = service.replica;
  const auto size = [](Bytes bytes) { return bytes == 0 ? "none" : format_memory(bytes); };
  return {{"team", replica.team},
          {"gpus", to_string(replica.resources.gpus)},
          {"replicas.min", std::to_string(service.min_replicas)},
          {"replicas.max", std::to_string(service.max_replicas)},
          {"warm_up", to_string(service.warm_up)},
          {"per_replica", fmt::format("{}", service.per_replica)},
          {"quantile", fmt::format("{}", service.quantile)},
          {"user", or_none(replica.user)},
          {"deployment", or_none(service.deployment)},
          {"image", or_none(service.command.image)},
          {"cpus", format_thousandths(replica.resources.cpus)},
          {"memory", size(replica.resources.memory)},
          {"pool", in_order(replica.pools)},
          {"gpu_model", in_order(replica.gpu_models)},
          {"gpu_memory", size(replica.gpu_memory)},
          {"data", or_none(replica.data)},
          {"tier", replica.tier}};
}

/// With "inherited" for what the team takes from above, so that a change is told once, where it is made.
Settings settings_in(const Policy& policy, const Team& team) {
  const std::vector<const Team*> lineage = policy.lineage(team.path);
  const Settings above = settings_of(lineage.size() > 1 ? lineage[lineage.size() - 2]->contract : policy.contract);
  const Settings own = settings_of(team.contract);
  Settings settings = settings_of(team, policy.zone);
  for (std::size_t i = 0; i < own.size(); ++i) {
    settings.emplace_back(own[i].first, own[i] == above[i] ? "inherited" : own[i].second);
  }
  const Thousandths inherited = lineage.size() > 1 ? lineage[lineage.size() - 2]->value : one;
  settings.emplace_back("value", team.value == inherited ? "inherited" : format_thousandths(team.value));
  return settings;
}

std::vector<std::string> top_teams(const Policy& policy) {
  std::vector<std::string> paths;
  std::ranges::transform(policy.teams, std::back_inserter(paths), &Team::path);
  return paths;
}

void compare(const PolicyChange& where, const Settings& before, const Settings& after, Changes& changes) {
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i] == after[i]) continue;
    changes.push_back({where.teams, where.subject, before[i].first, std::pair{before[i].second, after[i].second}});
  }
}

std::string describe_new(const Policy& policy, const Team& team) {
  const Settings defaults = settings_of(Team{}, policy.zone);
  std::string text = "added";
  std::string_view joint = " with ";
  for (const auto& setting : settings_in(policy, team)) {
    if (setting.second == "inherited" || std::ranges::count(defaults, setting) > 0) continue;
    text += fmt::format("{}{} {}", std::exchange(joint, "; "), setting.first, setting.second);
  }
  return text;
}

void compare_teams(const Policy& before, const Policy& after, Changes& changes) {
  for (const Team* team : before.all_teams()) {
    if (after.find(team->path) == nullptr) changes.push_back({{team->path}, team->path, "removed"});
  }
  for (const Team* team : after.all_teams()) {
    if (const Team* old = before.find(team->path)) {
      compare({{team->path}, team->path}, settings_in(before, *old), settings_in(after, *team), changes);
    } else {
      changes.push_back({{team->path}, team->path, describe_new(after, *team)});
    }
  }
}

void compare_reservations(const Policy& before, const Policy& after, Changes& changes) {
  std::map<std::string, std::pair<std::string, std::string>> by_name;
  std::map<std::string, std::vector<std::string>> holders;
  for (const Reservation& held : before.reservations) {
    by_name[held.name].first = describe(held, before.zone);
    holders[held.name].push_back(held.team);
  }
  for (const Reservation& held : after.reservations) {
    by_name[held.name].second = describe(held, after.zone);
    holders[held.name].push_back(held.team);
  }
  for (const auto& [name, versions] : by_name) {
    const auto& [old, now] = versions;
    if (old == now) continue;
    PolicyChange& change = changes.emplace_back(holders[name], "reservation " + name);
    if (old.empty() || now.empty()) {
      change.what = old.empty() ? "added, " + now : "removed";
    } else {
      change.values = versions;
    }
  }
}

void compare_services(const Policy& before, const Policy& after, Changes& changes) {
  for (const Service& service : before.services) {
    if (std::ranges::count(after.services, service.name, &Service::name) > 0) continue;
    changes.push_back({{service.replica.team}, "service " + service.name, "removed"});
  }
  for (const Service& service : after.services) {
    PolicyChange where{{service.replica.team}, "service " + service.name};
    const auto tell = [&](std::string what) { changes.emplace_back(where.teams, where.subject, std::move(what)); };
    const auto old = std::ranges::find(before.services, service.name, &Service::name);
    if (old == before.services.end()) {
      tell("added, " + describe(service));
      continue;
    }
    where.teams.push_back(old->replica.team);
    compare(where, settings_of(*old), settings_of(service), changes);
    // These may hold secrets, so a change is only named.
    if (old->command.arguments != service.command.arguments) tell("command changed");
    if (old->command.directory != service.command.directory) tell("directory changed");
    if (old->command.environment != service.command.environment) tell("environment changed");
    if (old->prometheus != service.prometheus) tell("prometheus changed");
  }
}

void compare_pools(const Policy& before, const Policy& after, Changes& changes) {
  std::map<std::string, std::pair<std::string, std::string>> by_name;
  for (const Planning& planning : before.planned_pools) by_name[planning.pool].first = describe(planning);
  for (const Planning& planning : after.planned_pools) by_name[planning.pool].second = describe(planning);
  const auto or_not = [](const std::string& text) { return text.empty() ? "not planned" : text; };
  for (const auto& [name, versions] : by_name) {
    const auto& [old, now] = versions;
    if (old != now) changes.push_back({top_teams(after), "pool " + name, "", std::pair{or_not(old), or_not(now)}});
  }
}

}  // namespace

std::string PolicyChange::line() const {
  std::string text = subject.empty() ? what : fmt::format("{}: {}", subject, what);
  if (values) text += fmt::format("{}{} -> {}", what.empty() ? "" : " ", values->first, values->second);
  return text;
}

std::vector<PolicyChange> changes_between(const Policy& before, const Policy& after) {
  Changes changes;
  compare({}, housekeeping_of(before), housekeeping_of(after), changes);
  compare({top_teams(after)}, settings_of(before), settings_of(after), changes);
  compare_teams(before, after, changes);
  compare_services(before, after, changes);
  compare_pools(before, after, changes);
  compare_reservations(before, after, changes);
  compare({top_teams(after)}, describe_prices(before), describe_prices(after), changes);
  return changes;
}

std::vector<std::string> describe_changes(const Policy& before, const Policy& after) {
  std::vector<std::string> lines;
  std::ranges::transform(changes_between(before, after), std::back_inserter(lines), &PolicyChange::line);
  return lines;
}

}  // namespace allot
