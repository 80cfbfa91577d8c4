// An order waits for the protected runs in its way, unless an administrator forces it. The force covers the runs that
// were named then, and lasts as long as that order.
#pragma once

#include <string>

#include "server/core/scheduler.hpp"

namespace allot::server {

struct Consent {
  bool dry_run = false;
  bool force = false;
};

/// Under a stored policy, the reservations and the exceptions of `orders`, and today's outages.
Stakes stakes_under(Scheduler& scheduler, Policy policy, const Orders& orders);

/// The work that is at stake under `with` an order and not `without` it. Each run comes once, with its first stop.
Stakes stakes_added(const Stakes& without, const Stakes& with);

/// "job 12 (3h20m), job 14 (20m)".
std::string stakes_in_words(Scheduler& scheduler, const Stakes& stakes);
/// What the audit adds to its words on an order. Nothing unless that was forced on some run.
std::string force_in_words(Scheduler& scheduler, const Stakes& stakes, const Consent& consent);

}  // namespace allot::server
