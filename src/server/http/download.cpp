#include "server/http/download.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "http_client/url.hpp"

namespace allot::server {

http::Response download(std::string_view name, std::string content_type, std::string body) {
  // RFC 6266: a name in ASCII for every client, and the exact one for those that can read it.
  std::string plain{name};
  std::ranges::replace(plain, '/', '_');
  const std::string exact = http_client::percent_encoded(plain);
  std::ranges::replace_if(
      plain, [](unsigned char byte) { return !absl::ascii_isalnum(byte) && byte != '-' && byte != '.'; }, '_');
  std::string disposition = fmt::format("attachment; filename=\"{}\"", plain);
  if (exact != plain) disposition += "; filename*=UTF-8''" + exact;
  return {.content_type = std::move(content_type),
          .headers = {{"Content-Disposition", disposition}},
          .body = std::move(body)};
}

}  // namespace allot::server
