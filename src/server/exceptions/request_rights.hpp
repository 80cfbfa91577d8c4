// Who may do what to a request, whatever its state. Each `why_not` is nothing if the caller may.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/api/routes.hpp"
#include "store/exception_requests.hpp"

namespace allot::server {

/// The managers above its team, nearest first, but for the one who asked.
std::vector<std::string> deciders_of(const ExceptionRequest& request, const Policy& policy);

/// A manager above its team or an administrator, who did not make it.
std::optional<std::string> why_not_decide(const Call& call, const ExceptionRequest& request);
/// The one who made it.
std::optional<std::string> why_not_withdraw(const Call& call, const ExceptionRequest& request);
/// The one who made it, a manager of its team or above, or an administrator.
std::optional<std::string> why_not_end(const Call& call, const ExceptionRequest& request);

/// All that the exception changes must lie below a team that the caller manages.
std::optional<std::string> why_not_give(const Caller& caller, const Policy& policy, const Exception& exception);

}  // namespace allot::server
