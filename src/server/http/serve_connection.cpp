#include "server/http/serve_connection.hpp"

#include <optional>

#include <fmt/core.h>

#include "server/http/wire.hpp"

namespace allot::server {
namespace {

using boost::asio::awaitable;

class Conversation {
 public:
  Conversation(Connection& connection, http::Peer peer, ListenerContext& listener)
      : connection_{connection}, peer_{std::move(peer)}, listener_{listener} {}

  awaitable<void> run() {
    std::optional<http::Response> refusal;
    try {
      const ClientLimits::Ticket place = listener_.limits.connect(peer_);
      connection_.allow(http::transfer_timeout);
      bool goes_on = co_await open();
      if (goes_on && listener_.tls != nullptr && !connection_.is_encrypted()) {
        throw http::Refused{http::Status::bad_request, "this port speaks TLS; begin the URL with https://"};
      }
      while (goes_on) goes_on = co_await exchange();
    } catch (const http::Refused& refused) {
      refusal = http::error(refused.status, refused.what());
    }
    if (!refusal) co_return;
    if (refusal->status == http::Status::too_many_requests) refusal->headers["Retry-After"] = "1";
    connection_.allow(std::chrono::seconds{2});
    const bool is_open = co_await open();
    if (is_open) co_await connection_.write(http::serialize(*refusal, false));
    co_await connection_.finish();
  }

 private:
  /// Says whether the client can be spoken to. It may be repeated.
  awaitable<bool> open() {
    if (!is_open_ && listener_.tls != nullptr) is_open_ = co_await connection_.shake_hands(*listener_.tls);
    co_return is_open_.value_or(true);
  }

  /// Says whether the connection goes on.
  awaitable<bool> exchange() {
    http::RequestReader reader;
    const bool has_header = co_await receive(reader, &http::RequestReader::read_header);
    if (!has_header) co_return false;
    const ClientLimits::Ticket room = listener_.limits.receive(peer_, reader.body_size());
    if (reader.waits_to_go_on()) co_await send(std::string{http::go_on});
    const bool has_body = co_await receive(reader, &http::RequestReader::read_body);
    if (!has_body) co_return false;

    http::Request request = reader.take();
    request.peer = peer_;
    http::Response response = co_await listener_.answer(request, connection_);
    const bool keep_alive = reader.keeps_alive() && request.method != "HEAD" && response.continues_at.empty();
    const bool sent = co_await send(http::serialize(response, keep_alive));
    if (sent && !response.continues_at.empty()) co_await stream(std::move(request), std::move(response.continues_at));
    co_return sent&& keep_alive;
  }

  /// False if the client has gone, or had nothing to ask.
  awaitable<bool> receive(http::RequestReader& reader, bool (http::RequestReader::*read_part)(std::string&)) {
    connection_.allow(http::transfer_timeout);
    for (bool is_open = true; is_open; is_open = co_await connection_.read_more(buffer_)) {
      if ((reader.*read_part)(buffer_)) co_return true;
    }
    if (!connection_.has_timed_out() || !reader.has_begun()) co_return false;
    throw http::Refused{
        http::Status::timeout,
        fmt::format("a request's header and its body are each limited to {} seconds", http::transfer_timeout.count())};
  }

  awaitable<bool> send(std::string bytes) {
    connection_.allow(http::transfer_timeout);
    co_return co_await connection_.write(bytes);
  }

  awaitable<void> stream(http::Request request, std::string target) {
    request.headers.erase("last-event-id");  // The target now says where to go on.
    for (bool sent = true; sent;) {
      request.target = std::move(target);
      request.waited = {};
      http::Response piece = co_await listener_.answer(request, connection_);
      if (piece.continues_at.empty()) break;
      target = std::move(piece.continues_at);
      sent = co_await send(std::move(piece.body));
    }
    co_await connection_.finish();
  }

  Connection& connection_;
  http::Peer peer_;
  ListenerContext& listener_;
  std::optional<bool> is_open_;  ///< Known once hands have been shaken.
  std::string buffer_;
};

}  // namespace

awaitable<void> serve_connection(Socket socket, http::Peer peer, ListenerContext& listener) {
  const auto connection = std::make_shared<Connection>(std::move(socket));
  Conversation conversation{*connection, std::move(peer), listener};
  co_await conversation.run();
}

}  // namespace allot::server
