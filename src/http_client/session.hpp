// Makes every HTTP request that allot sends over a network, through libcurl.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/time.hpp"

namespace allot::http_client {

inline constexpr std::size_t any_size = std::numeric_limits<std::size_t>::max();

/// When a proxy is used, if there is one. Without TLS, it would read the credentials.
enum class ProxyUse : std::uint8_t { for_https, never, always };

/// By default, the server must prove its name to one of the system's authorities.
struct Tls {
  std::string authority_file;
  std::string authority_pem;  ///< Trusted in place of the system's.
  std::string certificate_pem;
  std::string key_pem;
  bool skips_verification = false;
};

/// Only HTTP and HTTPS are spoken, and no redirect is followed.
struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;  ///< "Name: value".
  std::string body;
  Duration timeout = std::chrono::seconds{10};
  Duration connect_timeout = std::chrono::seconds{10};
  std::size_t max_answer_bytes = std::size_t{1} << 20;  ///< Of header and body together.
  /// Lets a change use a kept connection. If that dies unanswered, libcurl sends the request again.
  bool may_repeat = false;
  ProxyUse proxy_use = ProxyUse::for_https;
  std::string proxy;       ///< In place of the environment's.
  std::string connect_to;  ///< A host to reach in place of the URL's, which TLS still checks.
  Tls tls;
};

enum class Ticket : std::uint64_t {};

enum class Failure : std::uint8_t { none, unreachable, untrusted, too_large, other };

struct Response {
  Ticket ticket{};
  Failure failure = Failure::none;
  std::string error;      ///< The failure in words that hold nothing of the URL.
  std::string detail;     ///< The same in more words, which may name the host and the time taken.
  bool was_sent = false;  ///< Then it may have taken effect, even if it failed.
  int status = 0;
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
  std::chrono::seconds retry_after{};
  std::string body;
};

/// Many requests at once, over connections that are kept. All but `wake` is for one thread at a time.
class Session {
 public:
  Session();
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  /// By default, libcurl closes connections whenever few requests are under way.
  void keep_connections(int count);

  /// Waits for the answer, or for `stop`. Only while no other request is under way.
  Response fetch(Request request, const std::stop_token& stop = {});

  Ticket start(Request request);
  /// Nothing more is heard of it.
  void cancel(Ticket ticket);
  /// Sends, waits until there is something to receive, and receives it.
  void exchange(Duration at_most, Duration at_least = {});
  /// Cuts the wait of `exchange` short.
  void wake() const;
  /// One of the requests that have ended, each once.
  std::optional<Response> take_finished();

  /// Whether an answer with status 200 has begun to arrive.
  [[nodiscard]] bool is_streaming(Ticket ticket) const;
  /// Removes the whole lines that have come so far from the body of such an answer.
  std::string take_lines(Ticket ticket);

 private:
  struct Curl;
  std::unique_ptr<Curl> curl_;
};

}  // namespace allot::http_client
