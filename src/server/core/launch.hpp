// What a back end is told to run.
#pragma once

#include "backends/backend.hpp"
#include "store/store.hpp"

namespace allot::server {

/// A stored run's command, with what its environment tells it about the run. Its times are moved by `skew`, to the
/// system's clock.
Launch launch_of(const Run& run, const Store& store, Duration skew);

}  // namespace allot::server
