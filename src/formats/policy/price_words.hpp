// The policy's prices in words.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/policy.hpp"

namespace allot {

/// Every key of `prices`, always in the same order, with its value in words or "none":
/// "prices.charged" and "4.1 for H100 from 2027-03-01 00:00, else 3 at tier urgent".
std::vector<std::pair<std::string, std::string>> describe_prices(const Policy& policy);

}  // namespace allot
