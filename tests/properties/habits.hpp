// What the auditor knows of unsaved work. It goes by the trace and the policy, and not by what the engine has recorded.
#pragma once

#include "properties/books.hpp"

namespace allot::properties {

enum class Habit : std::uint8_t { when_told, by_itself, cannot };

Habit habit_of(const JobRequest& request);
Duration max_loss_of(const Books& books, const JobRequest& request);

/// When the run last saved by itself, up to `time`, or else its start.
Time saved_at(const Books& books, const Run& run, Time time);
bool saves_now(const Books& books, const Run& run);
/// What a stop at `time` costs the run.
Duration unsaved_at(const Books& books, const Run& run, Time time);
/// Of a run that has ended.
Duration work_destroyed(const Books& books, const Run& run);

/// Until when only a guarantee may preempt the run, since a stop cost its job's last run work.
Time safe_until(const Books& books, const Run& run);
/// Whether a stop for a drain, a limit or a budget has nothing more to wait for, once the minimum runtime is over.
bool can_leave_now(const Books& books, const Run& run);
bool can_become_protected(const Books& books, const Job& job);

}  // namespace allot::properties
