// This folder reads the server's history from the store, for reports, bills and replays.
// That takes long, so routes leave it to the background_worker.
#pragma once

#include "model/history.hpp"
#include "store/store.hpp"

namespace allot::server {

/// Of as much of the span as lies between the first job or policy and `now`; the span is empty if none does.
/// Its cost grows with the span, so a route leaves it to the `BackgroundWorker`.
History read_history(Store& store, Span span, Time now);

}  // namespace allot::server
