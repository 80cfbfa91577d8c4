// Reads a request for an exception.
#pragma once

#include <string>
#include <string_view>

#include "model/exception.hpp"
#include "server/api/routes.hpp"

namespace allot::server {

/// What the caller asks for, without a source. Throws if that makes no sense, or if they are not in the team.
Exception read_exception(const Call& call);

/// A reason or a note: one line of text, or nothing if the key is absent.
std::string read_remark(const Call& call, std::string_view key);

}  // namespace allot::server
