// Writes and reads URLs and their percent escapes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace allot::http_client {

/// Text as one segment of a path, or one value of a query or a form.
std::string percent_encoded(std::string_view text);

/// In a query, browsers and most libraries write a space as a plus, and a plus as %2B.
enum class Plus : std::uint8_t { itself, space };

/// Throws BadInput if a % begins no escape.
std::string percent_decoded(std::string_view text, Plus plus);

/// Whether it begins with http:// or https://.
bool has_http_scheme(std::string_view url);

/// Each is as it was written, and empty if the URL has none.
struct UrlParts {
  std::string scheme;
  std::string host;
  std::string port;
  std::string path;
};

/// Throws BadInput, which does not repeat the URL, since that may hold a secret.
UrlParts parse_url(const std::string& url);

}  // namespace allot::http_client
