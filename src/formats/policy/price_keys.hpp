// Reads the policy's prices.
#pragma once

#include <memory>

#include "formats/yaml.hpp"
#include "model/policy.hpp"

namespace allot {

/// The key `prices` of a policy whose other keys have been read. Null if there is none.
std::shared_ptr<const Prices> read_prices(const Section& top, const Policy& policy);

}  // namespace allot
