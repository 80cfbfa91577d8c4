#include "store/tokens.hpp"

namespace allot::store {

std::int64_t Tokens::add(const Token& token, const std::string& hash) {
  return database_.insert(
      "INSERT INTO tokens (hash, name, user, role, created, created_by, expires, by_owner, account)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {hash, token.name, token.user, value_of(token.role), value_of(token.created), token.created_by,
       value_of(token.expires), value_of(token.by_owner ? 1 : 0), value_of(token.account)});
}

void Tokens::revoke(std::int64_t id, Time now) {
  database_.execute("UPDATE tokens SET revoked = ? WHERE id = ? AND revoked IS NULL", {value_of(now), id});
}

std::int64_t Tokens::revoke_all(Time now) {
  const std::int64_t valid =
      database_.integer("SELECT count(*) FROM tokens WHERE revoked IS NULL AND expires > ?", {value_of(now)});
  database_.execute("UPDATE tokens SET revoked = ? WHERE revoked IS NULL", {value_of(now)});
  return valid;
}

std::vector<std::string> Tokens::unbound_users(Time now) const {
  return database_.select(
      "SELECT DISTINCT user FROM tokens WHERE coalesce(account, -1) < 0 AND revoked IS NULL AND expires > ?",
      {value_of(now)}, [](const Row& row) { return row.text(0); });
}

void Tokens::bind(const std::string& user, std::int64_t account) {
  database_.execute("UPDATE tokens SET account = ? WHERE user = ? AND coalesce(account, -1) < 0", {account, user});
}

std::optional<Token> Tokens::with_hash(const std::string& hash) const { return first_of(select("hash = ?", {hash})); }
std::optional<Token> Tokens::with_id(std::int64_t id) const { return first_of(select("id = ?", {id})); }

std::vector<Token> Tokens::of(const std::string& user, std::int64_t after, int limit) const {
  return select("(?1 = '' OR user = ?1) AND id > ?2 ORDER BY id LIMIT ?3", {user, after, value_of(limit)});
}

std::int64_t Tokens::count_valid(const std::string& user, Time now) const {
  return database_.integer("SELECT count(*) FROM tokens WHERE user = ? AND revoked IS NULL AND expires > ?",
                           {user, value_of(now)});
}

std::vector<Token> Tokens::select(const std::string& condition, const std::vector<Value>& values) const {
  return database_.select(
      "SELECT id, name, user, role, created, created_by, expires, revoked, by_owner, account FROM tokens WHERE " +
          condition,
      values, [](const Row& row) {
        return Token{.id = row.integer(0),
                     .name = row.text(1),
                     .user = row.text(2),
                     .role = row.choice<Role>(3),
                     .created = row.time(4),
                     .created_by = row.text(5),
                     .by_owner = row.integer(8) != 0,
                     .expires = row.time(6),
                     .revoked = row.time_or_null(7),
                     .account = row.integer_or_null(9)};
      });
}

}  // namespace allot::store
