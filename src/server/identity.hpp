#pragma once

#include <optional>
#include <string>

#include "engine/engine.hpp"
#include "server/http.hpp"

namespace allot::server {

struct Caller {
  std::string user;
  Authority authority = Authority::user;
};

/// The one place where a request's caller is established.
class Identities {
 public:
  /// Whoever shows the token is an administrator, and is the server's own user.
  Identities(std::string admin_token, std::string own_user);

  [[nodiscard]] std::optional<Caller> caller_of(const http::Request& request) const;

 private:
  std::string admin_token_;
  std::string own_user_;
};

std::string new_token();

}  // namespace allot::server
