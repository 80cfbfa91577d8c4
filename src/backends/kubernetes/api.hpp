// Many requests at once to one API server, over connections that are kept. All but `wake` is for one thread.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "backends/kubernetes/access.hpp"
#include "backends/kubernetes/json_view.hpp"
#include "http_client/session.hpp"

namespace allot::kubernetes {

struct Request {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string_view right;  ///< That it takes, in the words of a Role: "create pods/binding".
  std::string_view content_type = "application/json";
  Duration patience = std::chrono::seconds{15};
};

struct Reply {
  int status = 0;  ///< None if no whole answer came, and then the request may or may not have taken effect.
  JsonView body;
  std::string trouble;  ///< In words, unless it is `ok`.
  Duration retry_after = std::chrono::seconds{1};

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  /// The same request may fare better later. A 401 is among these, since it renews the credentials.
  [[nodiscard]] bool may_pass() const { return status == 0 || status == 401 || status == 429 || status >= 500; }
  /// A disruption budget refuses with the status of a rate limit, and two that overlap with that of a fault.
  [[nodiscard]] bool is_for_a_budget() const;
};

class Api {
 public:
  using Ticket = http_client::Ticket;
  static constexpr Ticket no_ticket{};

  using OnReply = std::function<void(const Reply&)>;
  using OnLine = std::function<void(std::string_view)>;

  /// Throws if there are no credentials to be had.
  explicit Api(Access access);

  /// With `on_line`, the body of a good answer comes a line at a time, as it arrives.
  Ticket send(const Request& request, OnReply on_reply, OnLine on_line = {});
  /// Nothing more is heard of it.
  void cancel(Ticket ticket);
  /// Whether a good answer has begun to arrive.
  [[nodiscard]] bool is_streaming(Ticket ticket) const { return session_.is_streaming(ticket); }

  /// Sends, waits until there is something to receive, and receives it. It calls nobody, so it needs no lock.
  void exchange(Duration at_most, Duration at_least = {});
  /// Makes the calls that `exchange` has made due.
  void deliver();
  /// Cuts the wait of `exchange` short.
  void wake() const { session_.wake(); }

  /// Waits for the answer, whose body lasts until the next.
  Reply ask(const Request& request);

 private:
  struct Call {
    std::string_view right;
    OnReply on_reply;
    OnLine on_line;
  };

  void renew_credentials();
  void deliver_lines(Ticket ticket);
  Reply reply_to(const Call& call, const http_client::Response& response);

  Access access_;
  http_client::Request base_;  ///< What every request begins as.
  Credentials credentials_;
  std::string credentials_trouble_;
  Duration last_renewal_;
  http_client::Session session_;
  std::map<Ticket, Call> calls_;
  JsonReader reader_;
};

}  // namespace allot::kubernetes
