#include "server/http/wire.hpp"

#include <utility>

#include <absl/strings/ascii.h>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

namespace allot::http {
namespace {

namespace beast = boost::beast;
using beast::http::field;

Refused refusal_for(const beast::error_code& error) {
  if (error == beast::http::error::body_limit) {
    return {Status::too_large, fmt::format("a request's body is limited to {} MiB", max_body_bytes >> 20)};
  }
  if (error == beast::http::error::header_limit) {
    return {Status::header_too_large, fmt::format("a request's header is limited to {} KiB", max_header_bytes >> 10)};
  }
  if (error == beast::http::error::bad_transfer_encoding) {
    return {Status::length_required, "Transfer-Encoding is refused; send Content-Length"};
  }
  return {Status::bad_request, "this is not an HTTP request: " + error.message()};
}

}  // namespace

struct RequestReader::Parser : beast::http::request_parser<beast::http::string_body> {
  void feed(std::string& buffer) {
    if (buffer.empty()) return;
    beast::error_code error;
    buffer.erase(0, put(boost::asio::buffer(buffer), error));
    if (error && error != beast::http::error::need_more) throw refusal_for(error);
  }
};

RequestReader::RequestReader() : parser_{std::make_unique<Parser>()} {
  parser_->header_limit(max_header_bytes);
  parser_->body_limit(max_body_bytes);
}

RequestReader::~RequestReader() = default;

bool RequestReader::read_header(std::string& buffer) {
  parser_->feed(buffer);
  if (!parser_->is_header_done()) return false;
  if (parser_->get().count(field::transfer_encoding) != 0) throw refusal_for(beast::http::error::bad_transfer_encoding);
  return true;
}

bool RequestReader::read_body(std::string& buffer) {
  if (!parser_->is_done()) parser_->feed(buffer);
  return parser_->is_done();
}

bool RequestReader::has_begun() const { return parser_->got_some(); }
std::size_t RequestReader::body_size() const { return parser_->content_length().value_or(0); }
bool RequestReader::waits_to_go_on() const { return beast::iequals(parser_->get()[field::expect], "100-continue"); }
bool RequestReader::keeps_alive() const { return parser_->keep_alive(); }

Request RequestReader::take() {
  auto& message = parser_->get();
  Request request{.method = std::string{message.method_string()},
                  .target = std::string{message.target()},
                  .authorization = std::string{message[field::authorization]},
                  .body = std::move(message.body())};
  for (const auto& header : message) {
    const std::string value{header.value()};
    const auto [entry, is_first] =
        request.headers.emplace(absl::AsciiStrToLower(std::string{header.name_string()}), value);
    if (!is_first) entry->second += ", " + value;
  }
  return request;
}

std::string serialize(const Response& response, bool keep_alive) {
  const auto status = static_cast<unsigned>(response.status);
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\n", status,
                  std::string{beast::http::obsolete_reason(beast::http::int_to_status(status))}, response.content_type);
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  if (response.continues_at.empty() && response.status != Status::not_modified)
    text += fmt::format("Content-Length: {}\r\n", response.body.size());
  if (!keep_alive) text += "Connection: close\r\n";
  return text.append("\r\n").append(response.body);
}

}  // namespace allot::http
