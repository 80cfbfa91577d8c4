// Serves the dashboard's script and style.
#pragma once

#include <optional>

#include "server/http/http.hpp"

namespace allot::server {

/// The answer, if the request is for one of the dashboard's own files. They hold no data, so anyone may have them.
std::optional<http::Response> static_file(const http::Request& request, const http::Target& target);

}  // namespace allot::server
