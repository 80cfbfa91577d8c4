// The options of `allot serve`, and what they come to. Each throws BadInput that names the flag.
#pragma once

#include <optional>
#include <vector>

#include "cli/framework/command.hpp"
#include "server/http/event_loop.hpp"
#include "server/policy/policy_change.hpp"
#include "server/settings.hpp"

namespace allot::cli {

std::vector<Option> serve_options();

server::Listener listener_for(const Arguments& arguments);
/// Without the admin token, which is in the state folder.
server::Settings settings_for(const Arguments& arguments);
std::optional<server::PolicyFile> policy_for(const Arguments& arguments, const server::AccessRules& rules);

}  // namespace allot::cli
