#include "server/past/download.hpp"

#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace allot::server {

http::Response download(std::string_view name, std::string content_type, std::string body) {
  // RFC 6266: a name in ASCII for every client, and the exact one for those that can read it.
  std::string plain;
  std::string exact;
  for (const unsigned char byte : name) {
    const bool is_plain = absl::ascii_isalnum(byte) || byte == '-' || byte == '.' || byte == '_';
    plain += is_plain ? static_cast<char>(byte) : '_';
    exact += is_plain || byte == '/' ? std::string{plain.back()} : fmt::format("%{:02X}", byte);
  }
  std::string disposition = fmt::format("attachment; filename=\"{}\"", plain);
  if (exact != plain) disposition += "; filename*=UTF-8''" + exact;
  return {.content_type = std::move(content_type),
          .headers = {{"Content-Disposition", disposition}},
          .body = std::move(body)};
}

}  // namespace allot::server
