#include "server/identity.hpp"

#include <array>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include "model/errors.hpp"

namespace allot::server {

Identities::Identities(std::string admin_token, std::string own_user)
    : admin_token_{std::move(admin_token)}, own_user_{std::move(own_user)} {
  ensure(!admin_token_.empty(), "the token is not empty");
}

std::optional<Caller> Identities::caller_of(const http::Request& request) const {
  const std::string scheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(request.authorization, scheme)) return std::nullopt;
  const std::string token = request.authorization.substr(scheme.size());
  if (token.size() != admin_token_.size() || CRYPTO_memcmp(token.data(), admin_token_.data(), token.size()) != 0) {
    return std::nullopt;
  }
  return Caller{.user = own_user_, .authority = Authority::administrator};
}

std::string new_token() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw std::runtime_error{"cannot get random bytes for a token"};
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace allot::server
