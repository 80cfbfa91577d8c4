#include "http_client/url.hpp"

#include <memory>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "http_client/libcurl.hpp"
#include "model/errors.hpp"

namespace allot::http_client {

std::string percent_encoded(std::string_view text) {
  // As a segment, these would lead to another route.
  if (text == "." || text == "..") return boost::urls::encode(text, boost::urls::unreserved_chars - '.');
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string percent_decoded(std::string_view text, Plus plus) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) throw BadInput{"the URL has a % that two hex digits do not follow; write a percent sign as %25"};
  boost::urls::encoding_opts options;
  options.space_as_plus = plus == Plus::space;
  return encoded->decode(options);
}

bool has_http_scheme(std::string_view url) { return url.starts_with("http://") || url.starts_with("https://"); }

// By the parser that will connect, so that the host shown is the host reached.
UrlParts parse_url(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed{LIBCURL(url)(), LIBCURL(url_cleanup)};
  if (const CURLUcode code = LIBCURL(url_set)(parsed.get(), CURLUPART_URL, url.c_str(), 0); code != CURLUE_OK) {
    throw BadInput{LIBCURL(url_strerror)(code)};
  }
  const auto part = [&](CURLUPart which) -> std::string {
    char* text = nullptr;
    if (LIBCURL(url_get)(parsed.get(), which, &text, 0) != CURLUE_OK) return "";
    return std::unique_ptr<char, void (*)(void*)>{text, LIBCURL(free)}.get();
  };
  return {part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT), part(CURLUPART_PATH)};
}

}  // namespace allot::http_client
