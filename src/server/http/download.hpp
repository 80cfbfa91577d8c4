// Answers that are files.
#pragma once

#include <string>
#include <string_view>

#include "server/http/http.hpp"

namespace allot::server {

/// An answer that a browser saves under that name, which may hold any text.
http::Response download(std::string_view name, std::string content_type, std::string body);

}  // namespace allot::server
