#pragma once

// An order waits for the protected runs in its way, unless an administrator forces it. The force covers the runs that
// were named then, and lasts as long as that order.

#include <string>
#include <vector>

#include "server/scheduler.hpp"

namespace allot::server {

class Fields;

struct Consent {
  bool dry_run = false;
  bool force = false;
};

/// From the keys `dry_run` and `force`.
Consent read_consent(const Fields& body);

using Stakes = std::vector<WorkAtStake>;

/// The work that is at stake under `with` an order and not `without` it. Each run comes once, with its first stop.
Stakes stakes_added(const Engine& without, const Engine& with, Time now);

/// For use in an edit, once the engine has the order.
void force_stops(Scheduler& scheduler, const Stakes& stakes);
/// For use in an edit: protects again the runs whose forced order has been undone, or no longer wants them gone.
void withdraw_lapsed_force(Scheduler& scheduler);
[[nodiscard]] bool has_lapsed_force(Scheduler& scheduler);

/// "job 12 (3h20m), job 14 (20m)".
std::string stakes_in_words(Scheduler& scheduler, const Stakes& stakes);
/// What the audit adds to its words on an order. Nothing unless that was forced on some run.
std::string force_in_words(Scheduler& scheduler, const Stakes& stakes, const Consent& consent);

}  // namespace allot::server
