// An event as JSON.
#pragma once

#include "server/api/fields.hpp"
#include "store/events.hpp"

namespace allot::server {

/// As the API and webhooks give it.
Json event_view(const Event& event);

}  // namespace allot::server
