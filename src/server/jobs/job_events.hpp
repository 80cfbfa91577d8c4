// What is told of jobs. Each takes the job and its run as they stand afterwards.
#pragma once

#include <optional>

#include "engine/engine.hpp"
#include "reports/reason_words.hpp"
#include "store/events.hpp"
#include "store/records.hpp"

namespace allot::server {

/// One for a whole array, under its first job.
Event submitted_event(const Job& first, std::size_t count);
Event started_event(const Job& job, const Run& run);
Event stopped_event(const Job& job, const Run& run);
Event idle_event(const Job& job, const Run& run, Time ends, Time now);
/// The job has ended, or is back in the queue.
Event run_ended_event(const JobRecord& record, const Run& run, std::optional<int> exit_code);
/// Of a job that ended while it waited.
Event withdrawn_event(const JobRecord& record);

/// About the job that waits.
Event late_guarantee_event(const Job& job, const LateGuarantee& late, const Phrasing& phrasing);
/// About the job whose run is waited for.
Event late_order_event(const Job& job, const WorkAtStake& stake, Time now);

/// A start or a stop that a server which only observes has not made. The words go on from "allot would ".
Event wish_event(const Job& job, const Run& run, const Phrasing& phrasing);
std::string wish_in_words(const Run& run, const Phrasing& phrasing);

}  // namespace allot::server
