// What a caller gets of a bill.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/auth/identity.hpp"

namespace allot::server {

struct BillScope {
  std::optional<std::vector<std::string>> subtrees;  ///< Nothing for all of it, the cluster's own lines too.
  bool withholds = false;                            ///< Some of what was asked for.
};

/// Of the team's subtree or, if that is empty, of the whole bill. The policy's administrators and its `read_only`
/// people see all. Others see what they manage, and each subtree all of whose teams they are in. A token's role gives
/// no more, since anyone can make themselves a read-only one. Throws http::Refused if nothing is left.
BillScope bill_scope(const Caller& caller, const Policy& policy, const std::string& team);

}  // namespace allot::server
