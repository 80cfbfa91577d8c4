// Whose word is taken for who a caller is. The headers' defaults are oauth2-proxy's.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/http.hpp"

namespace allot::server {

/// Where a sign-on proxy connects from: a network, or an account on the Unix socket.
class ProxyAddress {
 public:
  /// "10.0.0.5", "10.0.0.0/24", "fd00::/64" or "user:oauth2-proxy". Throws BadInput.
  static ProxyAddress parse(std::string_view text);

  [[nodiscard]] bool covers(const http::Peer& peer) const;
  /// Whether every user of this machine can connect from it.
  [[nodiscard]] bool covers_loopback() const;

 private:
  std::optional<uid_t> user_;
  std::array<unsigned char, 16> network_{};  ///< IPv4 is mapped into IPv6.
  int prefix_ = 0;
};

struct Proxies {
  std::vector<ProxyAddress> trusted;
  std::string user_header = "X-Forwarded-User";
  std::string groups_header = "X-Forwarded-Groups";

  [[nodiscard]] bool trusts(const http::Peer& peer) const;
};

}  // namespace allot::server
