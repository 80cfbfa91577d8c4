#include "store/dashboard/sessions.hpp"

namespace allot::store {

void Sessions::add(const Session& session, const std::string& hash, Time now) {
  const Value token = value_of(session.credential.token);
  const Value unix_user = value_of(session.credential.unix_user);
  database_.execute(
      "INSERT INTO sessions (hash, is_link, token, admin_token, unix_user, unix_name, expires)"
      " VALUES (?, ?, ?, ?, ?, ?, ?)",
      {hash, value_of(session.is_link ? 1 : 0), token, session.credential.admin_token, unix_user,
       session.credential.unix_name, value_of(session.expires)});
  database_.execute(
      "DELETE FROM sessions WHERE expires <= ? OR id IN"
      " (SELECT id FROM sessions WHERE token IS ? AND unix_user IS ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
      {value_of(now), token, unix_user, value_of(most_per_credential)});
}

void Sessions::remove(std::int64_t id) { database_.execute("DELETE FROM sessions WHERE id = ?", {id}); }

std::optional<Session> Sessions::with_hash(const std::string& hash) const { return select_one("hash = ?", hash); }
std::optional<Session> Sessions::with_id(std::int64_t id) const { return select_one("id = ?", id); }

std::optional<Session> Sessions::select_one(const std::string& condition, const Value& value) const {
  std::optional<Session> found;
  database_.for_each(
      "SELECT id, token, admin_token, unix_user, is_link, expires, unix_name FROM sessions WHERE " + condition, {value},
      [&](const Row& row) {
        found = {.id = row.integer(0),
                 .credential = {row.integer_or_null(1), row.text(2), row.integer_or_null(3), row.text(6)},
                 .is_link = row.integer(4) != 0,
                 .expires = row.time(5)};
      });
  return found;
}

}  // namespace allot::store
