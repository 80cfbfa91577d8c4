// A request is the record of who asked and who decided. What it has been granted stands among the orders, which is all
// that an engine is built from. Everything here keeps the two in step, within `Scheduler::together`.
#pragma once

#include <string>

#include "server/core/scheduler.hpp"
#include "store/exception_requests.hpp"

namespace allot::server {

/// Stores the request with one more step, and announces it.
void take_step(Scheduler& scheduler, ExceptionRequest& request, RequestState state, const std::string& by,
               const std::string& note);

void grant(Scheduler& scheduler, ExceptionRequest& request, const Exception& exception, const std::string& by,
           const std::string& note);
void end_early(Scheduler& scheduler, ExceptionRequest& request, const std::string& by, const std::string& note);

/// Has the requests begin, expire and lapse whose time has come.
void turn_requests(Scheduler& scheduler);

/// Under new rules: suspends the exceptions for which there is no room, and resumes those for which there is.
void restate_requests(Scheduler& scheduler);

}  // namespace allot::server
