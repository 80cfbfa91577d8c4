// What a request tells of the browser that sent it.
#pragma once

#include "server/http/http.hpp"

namespace allot::server {

/// It carries a session's key. A cookie would not do: a browser gives that to every port of the host, and so to any
/// job that serves a notebook there.
inline constexpr const char* page_header = "Allot-Page";

/// Throws http::Refused for a change that a browser sends on behalf of another origin's page.
void refuse_other_origins(const http::Request& request);

}  // namespace allot::server
