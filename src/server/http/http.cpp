#include "server/http/http.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "http_client/url.hpp"

namespace allot::http {

std::string Request::header(std::string name) const {
  absl::AsciiStrToLower(&name);
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Response error(Status status, std::string_view message) {
  const nlohmann::json body{{"error", message}};
  Response response{.status = status,
                    .body = body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'};
  if (status == Status::unauthorized) response.headers["WWW-Authenticate"] = "Bearer";
  return response;
}

Response download(std::string_view name, std::string content_type, std::string body) {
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

// Split here, since Boost.URL's grammar refuses what browsers and curl leave unescaped: brackets, bars and UTF-8.
Target parse_target(std::string_view target) {
  using http_client::percent_decoded;
  using http_client::Plus;
  const std::pair<std::string, std::string> halves = absl::StrSplit(std::string{target}, absl::MaxSplits('?', 1));
  Target parsed;
  for (const auto segment : absl::StrSplit(halves.first, '/', absl::SkipEmpty())) {
    parsed.segments.push_back(percent_decoded({segment.data(), segment.size()}, Plus::itself));
  }
  for (const auto parameter : absl::StrSplit(halves.second, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> entry = absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    const auto [known, is_new] =
        parsed.query.emplace(percent_decoded(entry.first, Plus::space), percent_decoded(entry.second, Plus::space));
    if (!is_new) parsed.repeated_key = known->first;
  }
  return parsed;
}

Address parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) {
    throw BadInput{fmt::format("{} is not an address; write HOST:PORT, such as 127.0.0.1:7468", in_quotes(text))};
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {.host = std::string{host},
          .port = static_cast<std::uint16_t>(parse_integer(text.substr(colon + 1), 0, 65535))};
}

}  // namespace allot::http
