// The server's own log.
#pragma once

#include <string_view>

namespace allot::server {

// One line each, on standard error. The text may hold users' words: it is made printable.
void log_info(std::string_view text);
void log_error(std::string_view text);

}  // namespace allot::server
