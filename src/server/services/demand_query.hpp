// Reads a service's demand from Prometheus.
#pragma once

#include <stop_token>
#include <string>

#include "model/service.hpp"

namespace allot::server {

/// Asks for the query's value now. It blocks, for ten seconds at most. Throws, in words that hold nothing of the URL.
double ask_prometheus(const DemandQuery& query, const std::stop_token& stop);

/// The sum of an instant query's series, or its scalar. Throws if the answer has no such number.
double demand_in(const std::string& answer);

}  // namespace allot::server
