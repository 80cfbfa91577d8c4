#include "store/ids.hpp"

namespace allot::store {

LastIds last_ids(const Database& database) {
  LastIds ids;
  database.for_each("SELECT name, seq FROM sqlite_sequence WHERE name IN ('jobs', 'runs', 'events', 'audit')", {},
                    [&](const Row& row) { ids[row.text(0)] = row.integer(1); });
  return ids;
}

std::int64_t last_id(const Database& database, const std::string& table) {
  return database.integer("SELECT seq FROM sqlite_sequence WHERE name = ?", {table});
}

void skip_ids(Database& database, const std::string& table, std::int64_t up_to) {
  const std::int64_t last = last_id(database, table);
  if (up_to <= last) return;
  database.execute("DELETE FROM sqlite_sequence WHERE name = ?", {table});
  database.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", {table, up_to});
  if (table == "jobs") database.execute("INSERT INTO skipped_jobs (first, last) VALUES (?, ?)", {last + 1, up_to});
}

JobId job_before_latest(const Database& database, std::int64_t count) {
  return JobId{database.integer("SELECT id FROM jobs ORDER BY id DESC LIMIT 1 OFFSET ?", {count})};
}

bool was_skipped(const Database& database, JobId job) {
  return database.integer("SELECT 1 FROM skipped_jobs WHERE ? BETWEEN first AND last", {number(job)}) != 0;
}

}  // namespace allot::store
