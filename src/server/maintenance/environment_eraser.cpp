#include "server/maintenance/environment_eraser.hpp"

#include <string>
#include <utility>

#include "server/core/log.hpp"
#include "store/environments.hpp"

namespace allot::server {

void EnvironmentEraser::tend() {
  // If that fails, for lack of room say, the next start tries again.
  if (std::exchange(is_first_turn_, false)) erase_what_an_older_allot_kept();
  if (scheduler_.now() < not_before_) return;
  store::Database& database = scheduler_.database();
  const std::int64_t ended = database.integer("SELECT sum(count) FROM ended_jobs");
  if (ended_jobs_ == ended) return;
  not_before_ = scheduler_.now() + interval;
  if (database.empty_log()) ended_jobs_ = ended;
}

void EnvironmentEraser::erase_what_an_older_allot_kept() {
  const std::string note = "has_old_environments";
  if (!scheduler_.store().document(note)) return;
  log_info("erasing the environments of the jobs that ended before the upgrade");
  store::Database& database = scheduler_.database();
  store::erase_unneeded_environments(database);
  database.execute_script("VACUUM");  // Free pages may hold those of jobs that were pruned.
  database.execute("DELETE FROM documents WHERE name = ?", {note});
}

}  // namespace allot::server
