// The server's history as files to replay, for `allot export`.
#pragma once

#include "model/calendar.hpp"
#include "model/cluster.hpp"
#include "server/api/fields.hpp"
#include "store/store.hpp"

namespace allot::server {

/// The files with which a replay lives through the span again, on today's nodes and under today's policy.
Json history_files(Store& store, const Cluster& present, const Span& span, Time now);

}  // namespace allot::server
