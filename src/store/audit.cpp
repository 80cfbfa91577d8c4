#include "store/audit.hpp"

namespace allot::store {

void Audit::add(const AuditEntry& entry) {
  database_.execute("INSERT INTO audit (time, user, via, action, text) VALUES (?, ?, ?, ?, ?)",
                    {value_of(entry.time), entry.user, entry.via, entry.action, entry.text});
}

std::vector<AuditEntry> Audit::entries(const AuditFilter& filter) const {
  std::int64_t after = filter.after;
  if (after == 0 && filter.since) {
    // The first page begins where the index says, and not with the oldest entry.
    after = database_.integer("SELECT coalesce(min(id) - 1, ?) FROM audit INDEXED BY audit_by_time WHERE time >= ?",
                              {last_id(), value_of(filter.since)});
  }
  return database_.select(
      "SELECT id, time, user, via, action, text FROM audit WHERE id > ?1 AND (?2 = '' OR user = ?2)"
      " AND (?3 = '' OR instr(action || '.', ?3 || '.') = 1) AND (?4 IS NULL OR time >= ?4) ORDER BY id LIMIT ?5",
      {after, filter.user, filter.action, value_of(filter.since), value_of(filter.limit)}, [](const Row& row) {
        return AuditEntry{.id = row.integer(0),
                          .time = row.time(1),
                          .user = row.text(2),
                          .via = row.text(3),
                          .action = row.text(4),
                          .text = row.text(5)};
      });
}

std::int64_t Audit::last_id() const { return database_.integer("SELECT coalesce(max(id), 0) FROM audit"); }

}  // namespace allot::store
