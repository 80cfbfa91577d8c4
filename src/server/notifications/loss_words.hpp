// What a job's owner is told of the work that a stop costs it.
#pragma once

#include <string>

#include "model/run.hpp"
#include "reports/reason_words.hpp"
#include "store/store.hpp"

namespace allot::server {

/// To the second, as "3h20m".
std::string work_in_words(Duration work);

/// What a stop would cost the job, and what declaring checkpoints would gain it. `run` is null unless it has one.
std::string cost_of_a_stop(const Job& job, const Run* run, Time now);

/// Whether a run that has ended was cut short, other than by a wish to be rid of it.
bool was_interrupted(const Run& run);
/// Completes "run 1 was ". Unlike `why_stopped`, it knows of restores and repairs.
std::string why_ended(const Store& store, const Run& run, const Phrasing& phrasing);
std::string stop_in_words(const Job& job, const Run& ended, const std::string& why);
std::string resume_in_words(const Job& job, const Run& before, const Run& run);

}  // namespace allot::server
