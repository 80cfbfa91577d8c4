#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/plural.hpp"
#include "formats/policy/policy_words.hpp"
#include "formats/policy/price_words.hpp"
#include "formats/values.hpp"
#include "server/dashboard/dashboard.hpp"

namespace allot::server {
namespace {

struct Prose {
  std::vector<std::string> sentences;

  template <typename... Arguments>
  void say(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    sentences.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }
};

/// "ada, lin and max".
std::string in_series(const std::vector<std::string>& words) {
  if (words.size() < 2) return words.empty() ? "nobody" : words.front();
  return fmt::format("{} and {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

/// "16 GPUs", "25% of the pool", or the rules in full.
std::string gpus_in_words(const Amount& rules, const Zone& zone) {
  const AmountRule& first = rules.front();
  if (rules.size() > 1 || !first.pool.empty() || first.when != Window{}) return "these GPUs: " + describe(rules, zone);
  const auto* gpus = std::get_if<Gpus>(&first.gpus);
  return gpus != nullptr ? counted(gpus->count(), "GPU") : describe(rules, zone) + " of the pool";
}

std::vector<std::string> all_tiers(const Policy& policy) {
  std::vector<std::string> tiers = policy.tiers;
  tiers.insert(tiers.end(), {std::string{normal_tier}, std::string{best_effort_tier}});
  return tiers;
}

Prose on_the_queue(const Policy& policy) {
  Prose prose;
  prose.say("Jobs within their team's guarantee go first. A guarantee that is not in use is lent to other teams.");
  if (const auto& express = policy.express) {
    prose.say(
        "Express jobs go next: those with a minimum runtime of at most {}. A user may have {} in them, and gets {} "
        "GPU-hours of them a day.",
        to_string(express->min_runtime), counted(express->gpus_per_user.count(), "GPU"),
        format_gpu_hours(express->gpu_time_per_day));
  }
  if (!policy.tiers.empty()) prose.say("Then a higher tier goes first. The order is {}.", in_series(all_tiers(policy)));
  prose.say("Then comes the team that is furthest behind its fair share over the last {}. A share is never a cap.",
            to_string(policy.window));
  prose.say("Best-effort jobs go last, and give way at once to any other. Priority counts only inside a team.");
  return prose;
}

Prose on_runs(const Policy& policy) {
  const Contract& contract = policy.contract;
  Prose prose;
  prose.say(
      "A job keeps its GPUs for its minimum runtime: {} unless it asks otherwise, and {} at most. Then it goes on "
      "until a job ahead of it needs them.",
      to_string(contract.min_runtime), to_string(contract.max_min_runtime));
  prose.say("For a job within guarantee, or of a higher tier, a run may be preempted once it is {} old.",
            to_string(contract.reclaim_after));
  prose.say("A job that is told to stop has {} to exit.", to_string(contract.grace));
  if (contract.move_runs)
    prose.say("A run that would lose no work may be moved, to make room for a job within guarantee.");
  for (std::size_t index = 0; index < policy.classes.size(); ++index) {
    const ClassDefaults& usual = policy.classes.at(index);
    std::vector<std::string> terms;
    if (usual.min_runtime) terms.push_back("have a minimum runtime of " + to_string(*usual.min_runtime));
    if (usual.time_limit) terms.push_back("have a time limit of " + to_string(*usual.time_limit));
    if (usual.idle_timeout)
      terms.push_back("are ended once their GPUs have idled for " + to_string(*usual.idle_timeout));
    if (!usual.preemptible) terms.emplace_back("are never preempted");
    if (usual.checkpoints) terms.emplace_back("are taken to save a checkpoint when told to stop");
    if (!usual.resumable) terms.emplace_back("are not resumed after a stop");
    if (!terms.empty()) prose.say("By default, {} jobs {}.", names<WorkloadClass>.at(index), in_series(terms));
  }
  return prose;
}

Prose on_lost_work(const Policy& policy) {
  const Contract& contract = policy.contract;
  Prose prose;
  if (contract.max_loss >= unlimited) {
    prose.say("A run may be preempted however much work it has not saved, so every job should save checkpoints.");
    return prose;
  }
  prose.say(
      "No preemption destroys more than {} of a run's work. A run with more unsaved work is protected: a guarantee, a "
      "share, a priority, a limit, a budget and a drain all wait until it saves or ends.",
      to_string(contract.max_loss));
  prose.say("A job is taken not to save until it says so. A best-effort job is never protected.");
  prose.say(
      "A job that cannot save starts only if it meets no maintenance or other team's reservation before its time "
      "limit, or within {} if it has none.",
      to_string(contract.look_ahead));
  return prose;
}

Prose on_what_is_set_aside(const Policy& policy, Time now) {
  Prose prose;
  for (const Reservation& reservation : policy.reservations) {
    if (reservation.when.until <= now) continue;
    prose.say("The reservation {} keeps {}.", reservation.name, describe(reservation, policy.zone));
  }
  for (const Service& service : policy.services) prose.say("The service {} has {}.", service.name, describe(service));
  for (const Planning& planning : policy.planned_pools) {
    prose.say("The pool {} is {}, and the plan takes the place of its queue.", planning.pool, describe(planning));
  }
  return prose;
}

Prose on_prices(const Policy& policy) {
  Prose prose;
  if (!policy.prices) return prose;
  std::map<std::string, std::string> prices;
  for (const auto& [key, words] : describe_prices(policy)) {
    if (words != "none") prices[key.substr(key.find('.') + 1)] = words;
  }
  const auto say_if_set = [&](const char* key, const char* subject) {
    if (prices.contains(key)) prose.say("{} {}.", subject, prices.at(key));
  };
  prose.say("Money is in {}.", prices.at("currency"));
  say_if_set("monthly_cost", "Teams pay by the GPU-hours that they are allocated, out of a monthly cost of");
  if (prices.contains("default")) {
    prose.say("A charged GPU-hour costs {}{}.", prices.contains("charged") ? prices.at("charged") + ", else " : "",
              prices.at("default"));
  }
  say_if_set("over_budget", "After a spent budget, a GPU-hour costs");
  say_if_set("reserved", "A reserved GPU-hour, used or not, costs");
  say_if_set("unused_guarantee", "A GPU-hour of guarantee that its team leaves unused costs");
  say_if_set("best_effort", "A best-effort GPU-hour costs");
  if (!prices.contains("best_effort")) prose.say("Best-effort jobs are free.");
  return prose;
}

Prose on_governing(const Policy& policy) {
  Prose prose;
  prose.say("Days and hours are those of {}.", policy.zone.name());
  prose.say("Guarantees, limits and shares count in each pool by itself, and budgets across pools.");
  if (!policy.administrators.empty()) prose.say("The administrators are {}.", in_series(policy.administrators));
  if (!policy.read_only.empty()) prose.say("These may look, and change nothing: {}.", in_series(policy.read_only));
  if (policy.review_every) prose.say("The policy is due for review every {}.", to_string(*policy.review_every));
  return prose;
}

/// A guarantee is absolute only if no protected run can borrow it.
void say_guarantee(Prose& prose, const Policy& policy, const Team& team) {
  if (team.guarantee.empty()) return;
  prose.say("It is guaranteed {}.", gpus_in_words(team.guarantee, policy.zone));
  if (team.lend.gpus == Gpus{}) {
    prose.say("It lends none of that to other teams.");
    return;
  }
  if (team.lend.gpus) prose.say("Other teams may borrow at most {} of that.", counted(team.lend.gpus->count(), "GPU"));
  const auto protects = [](const Team* other) { return other->contract.max_loss < unlimited; };
  if (policy.lends_only_to_stoppable(team)) {
    prose.say("It lends only to runs that can never become protected, so it always gets its GPUs back.");
  } else if (std::ranges::any_of(policy.all_teams(), protects)) {
    prose.say("It may have to wait for a protected run that has borrowed its GPUs.");
  }
}

void say_contract(Prose& prose, const Contract& own, const Contract& above) {
  if (own == above) return;
  prose.say("Its minimum runtime is {}, and {} at most. It reclaims runs that are {} old. Its jobs have {} to stop.",
            to_string(own.min_runtime), to_string(own.max_min_runtime), to_string(own.reclaim_after),
            to_string(own.grace));
  prose.say("Its runs {} moved for a job within guarantee.", own.move_runs ? "may be" : "are not");
  if (own.max_loss != above.max_loss) {
    prose.say("A preemption may destroy {} of the work of one of its runs.",
              own.max_loss >= unlimited ? "all" : "at most " + to_string(own.max_loss));
  }
  if (own.look_ahead != above.look_ahead) {
    prose.say("Its jobs that cannot save, and have no time limit, are taken to run for {}.", to_string(own.look_ahead));
  }
}

void say_amounts(Prose& prose, const Policy& policy, const Team& team, const std::vector<Team>& family) {
  say_guarantee(prose, policy, team);
  if (family.size() > 1) {
    Thousandths shares = 0;
    for (const Team& sibling : family) shares += sibling.share;
    const std::size_t slash = team.path.rfind('/');
    prose.say("When all want more than their guarantees, it gets {:.3g}% of {}.",
              100 * static_cast<double>(team.share) / static_cast<double>(shares),
              slash == std::string::npos ? "the GPU time beyond them" : "what goes to " + team.path.substr(0, slash));
  }
  if (!team.limit.empty()) prose.say("It uses at most {}.", gpus_in_words(team.limit, policy.zone));
  if (team.budget) prose.say("Its budget is {}.", describe(*team.budget, policy.zone));
  if (const Amount& limit = team.per_user.limit; !limit.empty()) {
    prose.say("Each user has at most {}.", gpus_in_words(limit, policy.zone));
  }
  if (team.per_user.fair_share) prose.say("Its users share its GPU time equally.");
}

Prose on_team(const Policy& policy, const Team& team) {
  const std::vector<const Team*> lineage = policy.lineage(team.path);
  const Team* parent = lineage.size() > 1 ? lineage[lineage.size() - 2] : nullptr;
  Prose prose;
  say_amounts(prose, policy, team, parent != nullptr ? parent->teams : policy.teams);
  for (const auto& [tier, gpus] : team.tiers) {
    prose.say("It may use the tier {}{}.", tier, gpus ? ", for up to " + counted(gpus->count(), "GPU") : "");
  }
  if (!team.data.empty()) prose.say("It is cleared for {} data.", in_series(team.data));
  if (team.max_priority) prose.say("Only a manager may give a priority above {}.", *team.max_priority);
  if (team.value != (parent != nullptr ? parent->value : one)) {
    prose.say("In a plan, its GPU-hours are worth {} each.", format_thousandths(team.value));
  }
  say_contract(prose, team.contract, parent != nullptr ? parent->contract : policy.contract);
  if (team.members) prose.say("It is open to {}.", in_series(*team.members));
  if (!team.managers.empty()) prose.say("It is managed by {}.", in_series(team.managers));
  return prose;
}

}  // namespace

Answer get_policy_words(const Call& call) {
  // Exceptions are left out, since they cut a team's one rule into many. The requests tell of them.
  const Policy policy = call.scheduler.stored_policy();
  Json sections = Json::array();
  const auto add = [&](const char* title, const Prose& prose) {
    if (!prose.sentences.empty()) sections.push_back({{"title", title}, {"sentences", prose.sentences}});
  };
  add("Who goes first", on_the_queue(policy));
  add("How long a job keeps its GPUs", on_runs(policy));
  add("Unsaved work", on_lost_work(policy));
  add("Reservations, services and plans", on_what_is_set_aside(call.policy(), call.scheduler.now()));
  add("Prices", on_prices(policy));
  add("Governing", on_governing(policy));
  Json teams = Json::array();
  for (const Team* team : policy.all_teams()) {
    teams.push_back({{"team", team->path}, {"sentences", on_team(policy, *team).sentences}});
  }
  return reply({{"sections", sections}, {"teams", teams}, {"tiers", all_tiers(policy)}});
}

}  // namespace allot::server
