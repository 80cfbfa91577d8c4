#include "store/events.hpp"

#include "store/ids.hpp"

namespace allot::store {

void Events::add(const Event& event) {
  database_.execute("INSERT INTO events (time, kind, job, team, user, message, details) VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {value_of(event.time), value_of(event.kind), value_of(event.job), event.team, event.user,
                     event.message, event.details});
}

std::vector<Event> Events::after(std::int64_t id, int limit, const std::vector<EventKind>& kinds) const {
  std::string wanted;
  for (const EventKind kind : kinds) wanted.append(name_of(kind)).append(" ");
  std::vector<Event> found;
  database_.for_each(
      "SELECT id, time, kind, job, team, user, message, details FROM events WHERE id > ?1"
      " AND (?2 = '' OR instr(?2, kind) > 0) ORDER BY id LIMIT ?3",
      {id, wanted, value_of(limit)}, [&](const Row& row) {
        found.push_back({.id = row.integer(0),
                         .time = row.time(1),
                         .kind = row.choice<EventKind>(2),
                         .team = row.text(4),
                         .user = row.text(5),
                         .message = row.text(6),
                         .details = row.text(7)});
        if (const auto job = row.integer_or_null(3)) found.back().job = JobId{*job};
      });
  return found;
}

std::int64_t Events::last_id() const { return store::last_id(database_, "events"); }

}  // namespace allot::store
