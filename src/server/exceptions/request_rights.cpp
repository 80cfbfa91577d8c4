#include "server/exceptions/request_rights.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "model/exceptions/obstacles.hpp"
#include "model/exceptions/transfer.hpp"

namespace allot::server {
namespace {

/// A team that has left the policy is still under the managers of what remains of its path.
bool is_in_charge_of(const Caller& caller, const Policy& policy, std::string team) {
  if (caller.role != Role::member) return caller.role == Role::administrator;
  while (team != whole_cluster && policy.find(team) == nullptr) team = parent_of(team);
  return manages(policy, caller.person, team);
}

/// Root, the server's own user and the admin token are open to each other, and so is any token that they have made.
bool is_in_the_owners_hands(const Call& call) {
  const Caller& caller = call.caller;
  if (!caller.token) return caller.owns_server;
  const std::optional<Token> token = store::Tokens{call.scheduler.database()}.with_id(*caller.token);
  return token && token->by_owner;
}

}  // namespace

std::vector<std::string> deciders_of(const ExceptionRequest& request, const Policy& policy) {
  std::vector<std::string> deciders;
  for (std::string path = parent_of(request.exception.team); path != whole_cluster; path = parent_of(path)) {
    const Team* team = policy.find(path);
    if (team == nullptr) continue;
    for (const std::string& manager : team->managers) {
      if (manager != request.asked_by() && std::ranges::count(deciders, manager) == 0) deciders.push_back(manager);
    }
  }
  return deciders;
}

std::optional<std::string> why_not_decide(const Call& call, const ExceptionRequest& request) {
  const std::string& asker = request.asked_by();
  if (asker == call.caller.user())
    return fmt::format("request {} is your own, so another must decide it", request.id());
  if (!is_in_charge_of(call.caller, call.policy(), parent_of(request.exception.team))) {
    return fmt::format("only a manager above team {}, or an administrator, can decide request {}",
                       request.exception.team, request.id());
  }
  if ((asker == "root" || asker == call.rules.own_user) && is_in_the_owners_hands(call)) {
    return fmt::format(
        "{} made request {} and owns the server, so neither an owner nor a token that an owner made can decide it",
        asker, request.id());
  }
  return std::nullopt;
}

std::optional<std::string> why_not_withdraw(const Call& call, const ExceptionRequest& request) {
  if (request.asked_by() == call.caller.user() && call.caller.role >= Role::member) return std::nullopt;
  return fmt::format("request {0} is {1}'s; only {1} can withdraw it", request.id(), request.asked_by());
}

std::optional<std::string> why_not_end(const Call& call, const ExceptionRequest& request) {
  if (!why_not_withdraw(call, request) || is_in_charge_of(call.caller, call.policy(), request.exception.team))
    return std::nullopt;
  return fmt::format("request {0} is {1}'s; only {1}, a manager of team {2} or an administrator can end it",
                     request.id(), request.asked_by(), request.exception.team);
}

std::optional<std::string> why_not_give(const Caller& caller, const Policy& policy, const Exception& exception) {
  const std::string confines = confines_of(exception);
  if (is_in_charge_of(caller, policy, confines)) return std::nullopt;
  return fmt::format("only {}an administrator can give to team {} out of {}",
                     confines == whole_cluster ? "" : fmt::format("a manager of team {} or ", confines), exception.team,
                     source_in_words(exception));
}

}  // namespace allot::server
