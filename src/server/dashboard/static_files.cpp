#include "server/dashboard/static_files.hpp"

#include <map>
#include <string>
#include <string_view>

#include "server/auth/secrets.hpp"
#include "server/dashboard/embedded.hpp"

namespace allot::server {
namespace {

/// Even if users' text became markup, it could run nothing, and send nothing to anyone.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct StaticFile {
  std::string type;
  std::string_view bytes;
  std::string tag = '"' + digest_of(bytes).substr(0, 16) + '"';
};

const std::map<std::string, StaticFile>& static_files() {
  static const std::map<std::string, StaticFile> files{
      {"", {"text/html; charset=utf-8", embedded::index_html()}},
      {"favicon.svg", {"image/svg+xml", embedded::favicon_svg()}},
      {"page.css", {"text/css; charset=utf-8", embedded::page_css()}},
      {"page.js", {"text/javascript; charset=utf-8", embedded::page_js()}}};
  return files;
}

}  // namespace

std::optional<http::Response> static_file(const http::Request& request, const http::Target& target) {
  if (request.method != "GET" || target.segments.size() > 1) return std::nullopt;
  const auto found = static_files().find(target.segments.empty() ? "" : target.segments.front());
  if (found == static_files().end()) return std::nullopt;
  const StaticFile& file = found->second;
  const bool has_it = request.header("If-None-Match").find(file.tag) != std::string::npos;
  return http::Response{.status = has_it ? http::Status::not_modified : http::Status::ok,
                        .content_type = file.type,
                        .headers = {{"Cache-Control", "no-cache"},
                                    {"Content-Security-Policy", content_policy},
                                    {"Cross-Origin-Opener-Policy", "same-origin"},
                                    {"ETag", file.tag},
                                    {"Referrer-Policy", "same-origin"},
                                    {"X-Frame-Options", "DENY"}},
                        .body = std::string{has_it ? "" : file.bytes}};
}

}  // namespace allot::server
