// The API's tokens.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/names.hpp"
#include "model/time.hpp"
#include "store/database.hpp"

namespace allot {

/// In rising order. Managers are members whom the policy names for a team.
enum class Role : std::uint8_t { read_only, member, administrator };

template <>
inline constexpr auto names<Role> = std::to_array<std::string_view>({"read-only", "member", "administrator"});

/// All that is known of a token, which is not its secret.
struct Token {
  /// Its user had an account, whose id an older allot did not note.
  static constexpr std::int64_t some_account = -1;

  std::int64_t id = 0;
  std::string name;
  std::string user;
  Role role = Role::member;
  Time created;
  std::string created_by;
  bool by_owner = false;  ///< The server's owner made it.
  Time expires;
  std::optional<Time> revoked;
  std::optional<std::int64_t> account;  ///< The Unix id of its user, if they have had an account.
};

namespace store {

class Tokens {
 public:
  explicit Tokens(Database& database) : database_{database} {}

  /// Returns its id.
  std::int64_t add(const Token& token, const std::string& hash);
  void revoke(std::int64_t id, Time now);
  /// Returns how many were valid.
  std::int64_t revoke_all(Time now);

  /// Those who have a valid token without the id of an account.
  [[nodiscard]] std::vector<std::string> unbound_users(Time now) const;
  /// Gives those tokens of the user the id.
  void bind(const std::string& user, std::int64_t account);

  [[nodiscard]] std::optional<Token> with_hash(const std::string& hash) const;
  [[nodiscard]] std::optional<Token> with_id(std::int64_t id) const;
  /// By id; everyone's if `user` is empty.
  [[nodiscard]] std::vector<Token> of(const std::string& user, std::int64_t after, int limit) const;
  [[nodiscard]] std::int64_t count_valid(const std::string& user, Time now) const;

 private:
  [[nodiscard]] std::vector<Token> select(const std::string& condition, const std::vector<Value>& values) const;

  Database& database_;
};

}  // namespace store
}  // namespace allot
