// Events: what has happened to jobs, budgets and GPUs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "model/names.hpp"
#include "model/time.hpp"
#include "store/database.hpp"

namespace allot {

enum class EventKind : std::uint8_t {
  job_submitted,
  job_started,
  job_stopped,   ///< Its run was told to stop.
  job_requeued,  ///< Its run has ended, and it is back in the queue.
  job_ended,
  job_idle,
  budget_low,
  budget_spent,
  gpu_out,
  gpu_back,
  job_refused,  ///< One that was submitted to the cluster's manager.
  would_start,  ///< Said by a server that only observes.
  would_stop,
  request_made,  ///< For an exception.
  request_decided,
  request_changed,  ///< Withdrawn, begun, suspended or resumed.
  request_expired,
  policy_changed,  ///< One for each team that the change touches.
  review_due,
  guarantee_late,  ///< It has waited long for protected runs.
  order_late,      ///< Likewise a drain, maintenance, a reservation or a limit.
};

template <>
inline constexpr auto names<EventKind> = std::to_array<std::string_view>(
    {"job.submitted", "job.started",    "job.stopped",     "job.requeued",    "job.ended",       "job.idle",
     "budget.low",    "budget.spent",   "gpu.out",         "gpu.back",        "job.refused",     "would.start",
     "would.stop",    "request.made",   "request.decided", "request.changed", "request.expired", "policy.changed",
     "review.due",    "guarantee.late", "order.late"});

/// Something that has happened. Anyone may read it, so it holds nothing of a job's command.
struct Event {
  std::int64_t id = 0;
  Time time;
  EventKind kind{};
  std::optional<JobId> job;
  std::string team;
  std::string user;
  std::string message;
  std::string details = "{}";  ///< A JSON object, as the API shows it.
};

namespace store {

/// Ids rise in the order of the commits, and are never used again.
class Events {
 public:
  explicit Events(Database& database) : database_{database} {}

  void add(const Event& event);
  /// Of these kinds, or of any if there are none.
  [[nodiscard]] std::vector<Event> after(std::int64_t id, int limit, const std::vector<EventKind>& kinds = {}) const;
  [[nodiscard]] std::int64_t last_id() const;

 private:
  Database& database_;
};

}  // namespace store
}  // namespace allot
