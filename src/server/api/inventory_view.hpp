// The demand inventory as JSON.
#pragma once

#include "reports/inventory/inventory.hpp"
#include "server/api/fields.hpp"

namespace allot::server {

/// As the API shows it, and `allot inventory` too, with or without a server.
Json inventory_view(const DemandInventory& inventory);

}  // namespace allot::server
