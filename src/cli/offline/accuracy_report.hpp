// How well a service's demand was forecast, as text and as JSON.
#pragma once

#include <span>
#include <string>
#include <utility>

#include <nlohmann/json_fwd.hpp>

#include "services/forecast.hpp"

namespace allot::cli {

/// A table with two rows for each service: its forecast, and the naive one.
std::string accuracy_as_text(std::span<const std::pair<std::string, Accuracy>> services);

/// Null if no forecast could be scored.
nlohmann::ordered_json accuracy_as_json(const Accuracy& accuracy);

}  // namespace allot::cli
