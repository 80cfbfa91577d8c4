#include "server/policy/policy_change.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "model/exceptions/amended_policy.hpp"
#include "model/policy_checks.hpp"
#include "server/core/log.hpp"
#include "server/jobs/job_names.hpp"
#include "services/scaler.hpp"
#include "store/audit.hpp"

namespace allot::server {
namespace {

constexpr const char* policy_for_everyone = "version: 1\nteams:\n  default: {}\n";

void refuse_orphans(const Store& store, const Policy& policy, const std::string& file) {
  std::map<std::string, std::vector<std::string>> orphans;
  for (const std::string& path : store.teams_with_jobs()) {
    if (const Team* team = policy.find(path); team == nullptr || !team->teams.empty()) orphans.try_emplace(path);
  }
  if (orphans.empty()) return;
  for (const JobRecord& record : store.jobs({.since = never})) {
    if (const auto found = orphans.find(record.job.request.team); found != orphans.end())
      found->second.push_back(label(record.job));
  }
  std::vector<std::string> faults;
  for (auto& [team, jobs] : orphans) {
    constexpr std::size_t most_named = 50;
    if (jobs.size() > most_named + 1) {
      jobs.at(most_named) = fmt::format("and {} more", jobs.size() - most_named);
      jobs.resize(most_named + 1);
    }
    const char* fate = policy.find(team) == nullptr ? "is removed" : "gets teams below it";
    faults.push_back(fmt::format("team {} {}, but it has jobs: {}", team, fate, fmt::join(jobs, ", ")));
  }
  throw BadInput{fmt::format("{}: {}; cancel them, or wait until they have ended", file, fmt::join(faults, "; "))};
}

/// Throws BadInput unless the policy suits the cluster, the orders and the jobs. Returns its warnings.
std::vector<std::string> vet(const Store& store, const Cluster& cluster, const Policy& policy, const std::string& file,
                             Time now) {
  const Policy whole = with_orders(policy, store.orders(), now);
  for (const Reservation& reservation : whole.reservations) {
    if (whole.find(reservation.team) != nullptr) continue;
    throw BadInput{
        fmt::format("{0}: team {1} is removed, but it has the reservation {2}; first run 'allot unreserve {2}'", file,
                    reservation.team, reservation.name)};
  }
  const Policy fitted = fit_to_cluster(whole, cluster, file);
  check_services(fitted, cluster, file, now);
  refuse_orphans(store, policy, file);
  std::vector<std::string> warnings = policy_warnings(fitted, &cluster, file);
  const AmendedPolicy amended{fitted, cluster, now, store.orders().exceptions};
  for (const auto& [request, obstacle] : amended.left_out()) {
    warnings.push_back(
        fmt::format("{}: under it, the exception of request {} is suspended: {}", file, request, obstacle));
  }
  return warnings;
}

PolicyVersion next_version(const Store& store, const PolicyFile& file, const std::string& user, Time now) {
  const int version = store.policy_in_force().value_or(PolicyVersion{}).version + 1;
  return {.version = version, .applied = now, .user = user, .source = file.name, .text = file.text};
}

void put_startup_version(Store& store, const PolicyFile& file, const std::string& user, Time now) {
  std::vector<std::string> changes;
  if (const std::optional<PolicyVersion> old = store.policy_in_force()) {
    changes = describe_changes(parse_policy(old->text, old->source), parse_policy(file.text, file.name));
  }
  store.transaction([&] {
    const PolicyVersion next = next_version(store, file, user, now);
    store.put(next);
    store::Audit{store.database()}.add({.time = now,
                                        .user = user,
                                        .via = "start",
                                        .action = "policy.apply",
                                        .text = applied_in_words(file, next.version, changes)});
  });
}

}  // namespace

void settle_startup_policy(Store& store, const Cluster& cluster, const std::optional<PolicyFile>& file,
                           const std::string& user, Time now) {
  const std::optional<PolicyVersion> stored = store.policy_in_force();
  if (!file) {
    if (!stored) put_startup_version(store, {.name = "built in", .text = policy_for_everyone}, user, now);
    return;
  }
  const bool in_force = stored && stored->text == file->text;
  if (store.startup_policy() == file->text) {
    if (!in_force)
      log_info(fmt::format("{} is as at the last start, so the policy applied since stays in force", file->name));
    return;
  }
  if (!in_force) {
    for (const std::string& warning : vet(store, cluster, parse_policy(file->text, file->name), file->name, now))
      log_info(warning);
  }
  store.transaction([&] {
    if (!in_force) put_startup_version(store, *file, user, now);
    store.put_startup_policy(file->text);
  });
}

bool is_one_team_for_everyone(const Policy& policy) {
  if (policy.teams.size() != 1) return false;
  const Team& team = policy.teams.front();
  return team.path == "default" && team.teams.empty() && team.accounts.empty() && team.namespaces.empty();
}

PolicyReview review_policy(Scheduler& scheduler, const PolicyFile& file, const Policy& policy) {
  const Store& store = scheduler.store();
  return {.same_text = store.policy_in_force().value().text == file.text,
          .changes = describe_changes(scheduler.stored_policy(), policy),
          .warnings = vet(store, scheduler.backend().cluster(), policy, file.name, scheduler.now())};
}

std::string applied_in_words(const PolicyFile& file, int version, const std::vector<std::string>& changes) {
  return fmt::format("applied {} as version {}{}{}", file.name, version, changes.empty() ? "" : ": ",
                     fmt::join(changes, "; "));
}

void apply_policy(Scheduler& scheduler, const PolicyFile& file, const std::string& user, const Stakes& forced) {
  scheduler.apply_policy(next_version(scheduler.store(), file, user, scheduler.now()), forced);
}

}  // namespace allot::server
