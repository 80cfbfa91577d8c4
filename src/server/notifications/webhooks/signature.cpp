#include "server/notifications/webhooks/signature.hpp"

#include <array>
#include <stdexcept>
#include <vector>

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/evp.h>

#include "http_client/openssl.hpp"
#include "model/errors.hpp"
#include "server/auth/secrets.hpp"

namespace allot::server {
namespace {

const std::string secret_prefix = "whsec_";

}  // namespace

std::string new_webhook_secret() { return secret_prefix + absl::Base64Escape(absl::HexStringToBytes(new_token())); }

std::string webhook_signature(const std::string& secret, std::string_view id, std::int64_t timestamp,
                              std::string_view body) {
  std::string key;
  ensure(absl::Base64Unescape(secret.substr(secret_prefix.size()), &key), "a webhook's secret is in base64");
  const std::string text = fmt::format("{}.{}.{}", id, timestamp, body);
  const std::vector<unsigned char> bytes{text.begin(), text.end()};
  std::array<unsigned char, 32> mac{};
  if (OPENSSL(EVP_Q_mac)(nullptr, "HMAC", nullptr, "SHA256", nullptr, key.data(), key.size(), bytes.data(),
                         bytes.size(), mac.data(), mac.size(), nullptr) == nullptr) {
    throw std::runtime_error{"OpenSSL offers no HMAC-SHA256"};
  }
  return "v1," + absl::Base64Escape(std::string{mac.begin(), mac.end()});
}

}  // namespace allot::server
