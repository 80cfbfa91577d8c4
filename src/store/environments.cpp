#include "store/environments.hpp"

namespace allot::store {

void erase_unneeded_environments(Database& database) {
  // One transaction for a long history would need as much room again for its log.
  constexpr std::int64_t per_transaction = 10'000;
  const std::int64_t last = database.integer("SELECT max(id) FROM commands");
  for (std::int64_t after = 0; after < last; after += per_transaction) {
    database.execute(
        "UPDATE commands SET command = json_remove(command, '$.environment') WHERE id > ? AND id <= ?"
        " AND iif(json_valid(command), json_type(command, '$.environment'), NULL) IS NOT NULL"
        " AND id NOT IN (SELECT command FROM jobs WHERE ended IS NULL)",
        {after, after + per_transaction});
  }
}

}  // namespace allot::store
