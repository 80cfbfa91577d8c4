// What a service's replicas run, and who may decide that.
#pragma once

#include <string_view>

#include "model/policy.hpp"
#include "server/auth/identity.hpp"

namespace allot::server {

/// Null if there is none.
const Service* find_service(const Policy& policy, std::string_view name);

/// `index` tells the service's replicas apart, for a port's number, say.
JobCommand replica_command(const Service& service, int index);
int replica_index(const JobCommand& command);
/// Whether the command was made for the service as it is now.
bool is_current(const JobCommand& command, const Service& service);

/// Throws BadInput for a service that this server could not run. `backend` is as `--backend` has it.
void require_runnable(const Policy& policy, std::string_view file, const AccessRules& rules, std::string_view backend);

/// To write a service is to run commands as its user. So unless the caller owns the server, whatever they add or
/// change must run as themselves. Throws http::Refused.
void require_right_to_run(const Policy& before, const Policy& after, const Caller& caller, const AccessRules& rules);

}  // namespace allot::server
