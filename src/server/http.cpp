#include "server/http.hpp"

#include <charconv>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot::http {
namespace {

std::string unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char byte = 0;
    const char* digits = text.data() + 1;
    const bool escape =
        text.size() >= 3 && text[0] == '%' && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escape ? 3 : 1);
  }
  return plain;
}

}  // namespace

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

Target parse_target(std::string_view target) {
  const std::pair<std::string, std::string> halves = absl::StrSplit(std::string{target}, absl::MaxSplits('?', 1));
  Target parsed;
  for (const auto segment : absl::StrSplit(halves.first, '/', absl::SkipEmpty())) {
    parsed.segments.push_back(unescape({segment.data(), segment.size()}));
  }
  for (const auto parameter : absl::StrSplit(halves.second, '&', absl::SkipEmpty())) {
    // As in a form: browsers and most libraries write a space so, and a plus as %2B.
    const std::string spaced = absl::StrReplaceAll(parameter, {{"+", " "}});
    const std::pair<std::string, std::string> entry = absl::StrSplit(spaced, absl::MaxSplits('=', 1));
    const auto [known, is_new] = parsed.query.emplace(unescape(entry.first), unescape(entry.second));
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
