// A certificate and its key, ready to serve TLS 1.2 and later.
#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace allot::server {

class Tls {
 public:
  /// PEM files; the first may hold the whole chain. Throws BadInput, naming the flag.
  Tls(const std::string& certificate, const std::string& key);

  /// With a reference for the caller to free.
  [[nodiscard]] ssl_ctx_st* share() const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace allot::server
