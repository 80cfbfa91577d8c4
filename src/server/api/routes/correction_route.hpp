// The route that corrects a closed bill.
#pragma once

#include "server/api/routes.hpp"

namespace allot::server {

/// By which an administrator corrects a price of a closed month.
Route correction_route();

}  // namespace allot::server
