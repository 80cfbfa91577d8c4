// Browsers' sessions, and the links that open one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/time.hpp"
#include "store/database.hpp"

namespace allot {

/// How someone was known when they logged in: by one of these. It is judged again at each request.
struct Credential {
  std::optional<std::int64_t> token;
  std::string admin_token;  ///< Its hash.
  std::optional<std::int64_t> unix_user;
  std::string unix_name;  ///< Whose id that was. Empty in a session of an older allot's.
};

/// A browser that has logged in, or a link with which one may.
struct Session {
  std::int64_t id = 0;
  Credential credential;
  bool is_link = false;
  Time expires;
};

namespace store {

class Sessions {
 public:
  /// Beyond this many on one credential, the oldest end.
  static constexpr int most_per_credential = 100;

  explicit Sessions(Database& database) : database_{database} {}

  /// `hash` is that of a session's key, or of a link's code. It also forgets those that have expired.
  void add(const Session& session, const std::string& hash, Time now);
  void remove(std::int64_t id);

  [[nodiscard]] std::optional<Session> with_hash(const std::string& hash) const;
  [[nodiscard]] std::optional<Session> with_id(std::int64_t id) const;

 private:
  [[nodiscard]] std::optional<Session> select_one(const std::string& condition, const Value& value) const;

  Database& database_;
};

}  // namespace store
}  // namespace allot
