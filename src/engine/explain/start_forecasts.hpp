// The whole queue in order, with each job's estimate.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/reason.hpp"

namespace allot {

/// Where a waiting job stands.
struct StartForecast {
  JobId job{};
  std::string pool;                  ///< The first that could take it, if any could.
  std::optional<std::size_t> place;  ///< In that pool's queue, from 1.
  std::optional<Estimate> estimate;
};

namespace engine {

class State;

/// First the jobs that have claims, then each pool's queue, and then the jobs that are in no queue.
std::vector<StartForecast> start_forecasts(const State& state, Time now);

}  // namespace engine
}  // namespace allot
