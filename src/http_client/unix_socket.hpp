// Makes an HTTP request at a Unix socket. It does without libcurl, so that commands start quickly.
#pragma once

#include <filesystem>

#include "http_client/session.hpp"

namespace allot::http_client {

/// Over a connection of its own. The request's URL is only the path and the query. Its `timeout` holds for each wait,
/// and nothing limits the answer's size.
Response fetch_at(const std::filesystem::path& socket, const Request& request);

}  // namespace allot::http_client
