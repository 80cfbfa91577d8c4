#pragma once

#include "server/routes.hpp"

namespace allot::server {

/// By which an administrator corrects a price of a closed month.
Route correction_route();

}  // namespace allot::server
