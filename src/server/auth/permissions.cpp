#include "server/auth/permissions.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"
#include "os/accounts.hpp"
#include "server/jobs/job_names.hpp"

namespace allot::server {
namespace {

bool is_administrator(const Caller& caller) { return caller.role == Role::administrator; }
bool submitted(const Caller& caller, const Job& job) { return job.request.user == caller.user(); }

bool sees_all_of(const Person& person, const Policy& policy, const std::vector<Team>& teams);

bool sees(const Person& person, const Policy& policy, const Team& team) {
  if (team.teams.empty()) return excluded_by(policy, person, team.path) == nullptr;
  return sees_all_of(person, policy, team.teams);
}

bool sees_all_of(const Person& person, const Policy& policy, const std::vector<Team>& teams) {
  return std::ranges::all_of(teams, [&](const Team& team) { return sees(person, policy, team); });
}

}  // namespace

void require_role(const Caller& caller, Role least) {
  if (caller.role >= least) return;
  const std::string who = caller.token ? fmt::format("token {} of {}", *caller.token, caller.user()) : caller.user();
  if (caller.role == Role::read_only && least == Role::member) forbid("{} is read-only, and can change nothing", who);
  forbid("this is for administrators, and {} is not one", who);
}

std::vector<std::string> teams_open_to(const Policy& policy, const Person& person) {
  std::vector<std::string> leaves;
  std::vector<std::string> own;
  for (const Team* team : policy.all_teams()) {
    if (!team->teams.empty()) continue;
    leaves.push_back(team->path);
    if (excluded_by(policy, person, team->path) == nullptr) own.push_back(team->path);
  }
  return own.empty() ? leaves : own;
}

std::string default_team(const Policy& policy, const Caller& caller) {
  const std::vector<std::string> choices = teams_open_to(policy, caller.person);
  if (choices.size() == 1) return choices.front();
  throw BadInput{fmt::format("name a team, with --team or ALLOT_TEAM: choose from {}", fmt::join(choices, ", "))};
}

void require_membership(const Caller& caller, const Policy& policy, const std::string& team) {
  if (is_administrator(caller)) return;
  if (const Team* excluding = excluded_by(policy, caller.person, team))
    forbid("{}", not_a_member(caller.person, *excluding));
}

Authority authority_in(const Caller& caller, const Policy& policy, const std::string& team) {
  return is_administrator(caller) || manages(policy, caller.person, team) ? Authority::administrator : Authority::user;
}

void require_control(const Caller& caller, const Policy& policy, const Job& job) {
  if (submitted(caller, job) || authority_in(caller, policy, job.request.team) == Authority::administrator) return;
  forbid("job {0} is {1}'s; only {1}, a manager of team {2} or an administrator can change it", label(job),
         job.request.user, job.request.team);
}

bool may_look_inside(const Caller& caller, const Job& job) {
  return submitted(caller, job) || is_administrator(caller);
}

void require_say_over_saves(const Caller& caller, const Job& job) {
  if (submitted(caller, job) || is_administrator(caller)) return;
  forbid("job {0} is {1}'s; only {1} or an administrator can report its saves", label(job), job.request.user);
}

void require_output(const Caller& caller, const Job& job, const JobCommand& command) {
  if (command.input == Input::terminal && !command.logs_terminal && !submitted(caller, job)) {
    forbid("job {0} is {1}'s terminal; only {1} can read it", label(job), job.request.user);
  }
  if (may_look_inside(caller, job)) return;
  forbid("job {0} is {1}'s; only {1} or an administrator can read its output", label(job), job.request.user);
}

void require_say_over_budget(const Caller& caller, const Policy& policy, const std::string& team) {
  const std::size_t slash = team.rfind('/');
  if (is_administrator(caller) || (slash != std::string::npos && manages(policy, caller.person, team.substr(0, slash))))
    return;
  forbid("only a manager above team {}, or an administrator, can add to its budget", team);
}

std::string account_for(const Caller& caller, const AccessRules& rules) {
  const std::string& user = caller.user();
  if (rules.own_id != 0) {
    if (user == rules.own_user || !rules.shared_account.empty()) return rules.own_user;
    forbid("this server is not root, so it runs only {0}'s jobs; start it as root, or with --shared-account {0}",
           rules.own_user);
  }
  if (caller.owns_server) return rules.own_user;
  const std::optional<os::Account> account = os::account_named(user);
  if (user == rules.own_user || (account && account->id == 0))
    forbid("only root and the admin token can run a job as root");
  if (account) return user;
  if (!rules.shared_account.empty()) return rules.shared_account;
  forbid("{} has no account on this machine; make one, or start the server with --shared-account", user);
}

void require_keyboard(const Caller& caller, const AccessRules& rules, const Job& job) {
  if (!submitted(caller, job)) forbid("job {0} is {1}'s; only {1} can type into it", label(job), job.request.user);
  account_for(caller, rules);
}

BillScope bill_scope(const Caller& caller, const Policy& policy, const std::string& team) {
  const Person& person = caller.person;
  auto whole = team.empty() ? BillScope{} : BillScope{.subtrees = std::vector{team}};
  if (caller.role == Role::administrator || person.is_among(policy.administrators) ||
      person.is_among(policy.read_only) || (!policy.teams.empty() && sees_all_of(person, policy, policy.teams))) {
    return whole;
  }
  std::vector<std::string> seen;
  for (const Team* each : policy.all_teams()) {
    if ((!seen.empty() && is_under(each->path, seen.back())) || !sees(person, policy, *each)) continue;
    if (is_under(team, each->path)) return whole;
    if (team.empty() || is_under(each->path, team)) seen.push_back(each->path);
  }
  if (!seen.empty()) return {.subtrees = seen, .withholds = true};
  forbid("{} is in no team{}; a bill is for its team, its managers, administrators and the policy's read_only",
         caller.user(), team.empty() ? "" : " at or below " + in_quotes(team));
}

}  // namespace allot::server
