// Who may do what. Each `require` throws http::Refused, with who may.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "engine/engine.hpp"
#include "model/job_command.hpp"
#include "server/auth/identity.hpp"

namespace allot::server {

/// Refuses the request with status 403.
template <typename... Arguments>
[[noreturn]] void forbid(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  throw http::Refused{http::Status::forbidden, fmt::format(text, std::forward<Arguments>(arguments)...)};
}

void require_role(const Caller& caller, Role least);

/// The leaves that the person is in; or all, if that is none, so that a refusal can name the cause.
std::vector<std::string> teams_open_to(const Policy& policy, const Person& person);
/// The only one of those. Throws BadInput if there are several.
std::string default_team(const Policy& policy, const Caller& caller);

/// An administrator is in every team.
void require_membership(const Caller& caller, const Policy& policy, const std::string& team);
/// `administrator` for the team's managers too.
Authority authority_in(const Caller& caller, const Policy& policy, const std::string& team);

/// To cancel, hold, release, reorder or drill it: its submitter, a manager of its team, or an administrator.
void require_control(const Caller& caller, const Policy& policy, const Job& job);

/// Its command, directory and output: its submitter, or an administrator.
bool may_look_inside(const Caller& caller, const Job& job);

/// To say that it has saved, which lets it be stopped: its submitter, or an administrator.
void require_say_over_saves(const Caller& caller, const Job& job);

/// A terminal shows what is typed into it, so its output is for the submitter alone, unless they asked for a log.
void require_output(const Caller& caller, const Job& job, const JobCommand& command);

/// To add to a budget: a manager above the team, or an administrator.
void require_say_over_budget(const Caller& caller, const Policy& policy, const std::string& team);

/// The Unix user that the caller's jobs run as. Throws http::Refused if there is none.
std::string account_for(const Caller& caller, const AccessRules& rules);

/// Typing into a job is running commands in it, so only its submitter may, and only if they could submit it now.
void require_keyboard(const Caller& caller, const AccessRules& rules, const Job& job);

/// What a caller gets of a bill.
struct BillScope {
  std::optional<std::vector<std::string>> subtrees;  ///< Nothing for all of it, the cluster's own lines too.
  bool withholds = false;                            ///< Some of what was asked for.
};

/// Of the team's subtree or, if that is empty, of the whole bill. The policy's administrators and its `read_only`
/// people see all. Others see what they manage, and each subtree all of whose teams they are in. A token's role gives
/// no more, since anyone can make themselves a read-only one. Throws http::Refused if nothing is left.
BillScope bill_scope(const Caller& caller, const Policy& policy, const std::string& team);

}  // namespace allot::server
