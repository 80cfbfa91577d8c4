// Checks answers against docs/openapi.yaml.
#pragma once

#include <string>
#include <vector>

#include "server/http/http.hpp"

namespace allot::server {

/// Where an answer departs from the OpenAPI document. A ServerHarness asks this of every answer that it gives.
std::vector<std::string> departures_from_document(const http::Request& request, const http::Response& response);

}  // namespace allot::server
