// A certificate and its key, ready to serve TLS 1.2 and later.
#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;
struct ssl_st;

namespace allot::server {

class Tls {
 public:
  /// PEM files; the first may hold the whole chain. Throws BadInput, naming the flag.
  Tls(const std::string& certificate, const std::string& key);

  using Session = std::shared_ptr<ssl_st>;
  /// For a client that has yet to shake hands. It does not own the socket.
  [[nodiscard]] Session session_on(int socket) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace allot::server
