#include "server/auth/secrets.hpp"

#include <array>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "http_client/openssl.hpp"

namespace allot::server {
namespace {

using Digest = std::array<unsigned char, 32>;

std::string in_hexadecimal(const Digest& bits) { return fmt::format("{:02x}", fmt::join(bits, "")); }

}  // namespace

std::string new_token() {
  Digest bits{};
  if (OPENSSL(RAND_bytes)(bits.data(), bits.size()) != 1)
    throw std::runtime_error{"cannot get random bytes for a token"};
  return in_hexadecimal(bits);
}

std::string digest_of(std::string_view text) {
  Digest bits{};
  if (OPENSSL(EVP_Digest)(text.data(), text.size(), bits.data(), nullptr, OPENSSL(EVP_sha256)(), nullptr) != 1) {
    throw std::runtime_error{"OpenSSL offers no SHA-256"};
  }
  return in_hexadecimal(bits);
}

bool is_same_secret(std::string_view left, std::string_view right) {
  return left.size() == right.size() && OPENSSL(CRYPTO_memcmp)(left.data(), right.data(), left.size()) == 0;
}

}  // namespace allot::server
