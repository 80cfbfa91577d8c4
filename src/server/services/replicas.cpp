#include "server/services/replicas.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"
#include "os/accounts.hpp"
#include "server/auth/permissions.hpp"
#include "server/auth/secrets.hpp"
#include "server/jobs/account_defaults.hpp"
#include "store/encoding.hpp"

namespace allot::server {
namespace {

constexpr const char* index_variable = "ALLOT_REPLICA";
constexpr const char* revision_variable = "ALLOT_SERVICE_REVISION";

/// Changes with what the policy has it run, and as whom.
std::string revision_of(const Service& service) {
  return digest_of(service.replica.user + store::encode(service.command)).substr(0, 16);
}

}  // namespace

const Service* find_service(const Policy& policy, std::string_view name) {
  const auto found = std::ranges::find(policy.services, name, &Service::name);
  return found == policy.services.end() ? nullptr : &*found;
}

JobCommand replica_command(const Service& service, int index) {
  JobCommand command = service.command;
  if (command.directory.empty()) command.directory = home_directory(service.replica.user);
  command.environment.merge(plain_environment(service.replica.user));
  command.environment["ALLOT_SERVICE"] = service.name;
  command.environment[revision_variable] = revision_of(service);
  command.environment[index_variable] = std::to_string(index);
  return command;
}

int replica_index(const JobCommand& command) { return std::stoi(command.environment.at(index_variable)); }

bool is_current(const JobCommand& command, const Service& service) {
  return command.environment.at(revision_variable) == revision_of(service);
}

void require_runnable(const Policy& policy, std::string_view file, const AccessRules& rules, std::string_view backend) {
  for (const Service& service : policy.services) {
    const auto refuse = [&](const std::string& problem) {
      throw BadInput{fmt::format("{}:{}: service {} {}", file, service.line, service.name, problem)};
    };
    if (!service.replica.resources.gpus.is_whole()) refuse("asks for a part of a GPU, which only a replay can give it");
    if (backend == "kubernetes") {
      if (service.deployment.empty()) refuse("needs a 'deployment' to scale on Kubernetes, written NAMESPACE/NAME");
      continue;
    }
    if (!service.deployment.empty()) refuse("has a 'deployment', which is for Kubernetes; give it a 'command'");
    const std::string& user = service.replica.user;
    if (service.command.arguments.empty()) refuse("needs a 'command' to run on a server");
    if (user.empty()) refuse("needs a 'user' to run as on a server");
    if (user == rules.own_user) continue;
    if (rules.own_id != 0) refuse(fmt::format("can run only as {}, since the server is not root", rules.own_user));
    if (!os::account_named(user))
      refuse(fmt::format("cannot run as {}: this machine has no such user", in_quotes(user)));
  }
}

void require_right_to_run(const Policy& before, const Policy& after, const Caller& caller, const AccessRules& rules) {
  if (caller.owns_server) return;
  for (const Service& service : after.services) {
    if (!service.deployment.empty()) continue;
    const Service* old = find_service(before, service.name);
    const std::string& user = service.replica.user;
    if ((old != nullptr && old->replica.user == user && old->command == service.command) ||
        account_for(caller, rules) == user)
      continue;
    forbid("service {0} runs as {1}, so only {1} or the server's owner can add it or change what it runs", service.name,
           user);
  }
}

}  // namespace allot::server
