#include "server/notifications/webhooks/webhook_url.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "http_client/url.hpp"
#include "model/errors.hpp"

namespace allot::server {
namespace {

constexpr std::size_t max_url_bytes = 2048;

}  // namespace

WebhookUrl parse_webhook_url(std::string_view text) {
  if (text.size() > max_url_bytes) throw BadInput{fmt::format("a URL is limited to {} bytes", max_url_bytes)};
  if (!std::ranges::all_of(text, absl::ascii_isgraph)) {
    throw BadInput{"it holds a space, or a character that is not printable ASCII; write that with %"};
  }
  if (!http_client::has_http_scheme(text)) throw BadInput{"it must begin with https:// or http://"};
  try {
    const http_client::UrlParts url = http_client::parse_url(std::string{text});
    return {.origin = fmt::format("{}://{}{}{}", url.scheme, url.host, url.port.empty() ? "" : ":", url.port),
            .path = url.path};
  } catch (const BadInput& mistake) {
    throw BadInput{fmt::format("it is not a URL such as https://example.org/allot: {}", mistake.what())};
  }
}

std::string name_for_the_record(const Webhook& hook) {
  return fmt::format("webhook {} to {}", hook.id, parse_webhook_url(hook.url).origin);
}

}  // namespace allot::server
