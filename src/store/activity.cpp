#include "store/activity.hpp"

#include <cmath>

namespace allot::store {

void Activities::add(RunId run, const Activity& more) {
  // SQLite's max is null if either side is. A server that has just started takes every idle run to be setting up,
  // although it may have worked before.
  database_.execute(
      "INSERT INTO run_activity"
      " (run, measured, active, peak_memory, idle, set_up, on_storage, on_network, memory_measured, memory_used)"
      " SELECT id, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM runs WHERE id = ?"
      " ON CONFLICT (run) DO UPDATE SET measured = measured + excluded.measured, active = active + excluded.active,"
      " peak_memory = coalesce(max(peak_memory, excluded.peak_memory), peak_memory, excluded.peak_memory),"
      " idle = idle + excluded.idle, set_up = set_up + iif(set_up = measured, excluded.set_up, 0),"
      " on_storage = on_storage + excluded.on_storage, on_network = on_network + excluded.on_network,"
      " memory_measured = memory_measured + excluded.memory_measured, memory_used = memory_used + excluded.memory_used",
      {more.measured.count(), more.active.count(), value_of(more.peak_memory), more.idle.count(), more.set_up.count(),
       more.on_storage.count(), more.on_network.count(), more.memory_measured.count(),
       std::int64_t{std::llround(more.memory_used)}, number(run)});
}

Activity Activities::of(RunId run) const {
  Activity found;
  database_.for_each(
      "SELECT measured, active, peak_memory, idle, set_up, on_storage, on_network, memory_measured, memory_used"
      " FROM run_activity WHERE run = ?",
      {number(run)}, [&](const Row& row) {
        found = {.measured = GpuTime{row.integer(0)},
                 .active = GpuTime{row.integer(1)},
                 .peak_memory = row.integer_or_null(2),
                 .idle = GpuTime{row.integer(3)},
                 .set_up = GpuTime{row.integer(4)},
                 .on_storage = GpuTime{row.integer(5)},
                 .on_network = GpuTime{row.integer(6)},
                 .memory_measured = GpuTime{row.integer(7)},
                 .memory_used = static_cast<double>(row.integer(8))};
      });
  return found;
}

}  // namespace allot::store
