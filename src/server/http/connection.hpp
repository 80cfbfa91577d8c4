// Bytes to and from one client, over TCP or the Unix socket, with TLS or without, and never past a deadline.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>

#include "model/time.hpp"
#include "server/http/tls.hpp"

namespace allot::server {

using Socket = boost::asio::generic::stream_protocol::socket;

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  template <typename T>
  using Awaitable = boost::asio::awaitable<T>;

  explicit Connection(Socket socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// For all that is read and written from now on.
  void allow(Duration time);
  [[nodiscard]] bool has_timed_out() const;
  /// Whether the client has closed its side. It does not wait, and reads nothing.
  [[nodiscard]] bool has_hung_up();

  [[nodiscard]] bool is_encrypted() const { return session_ != nullptr; }

  // Each says whether it worked.
  /// With a client that does not begin a handshake, the connection stays plain, so that it can be told why.
  Awaitable<bool> shake_hands(const Tls& tls);
  Awaitable<bool> read_more(std::string& buffer);
  Awaitable<bool> write(std::string_view bytes);

  /// Closing with input unread would reset the connection, and the client might never see the answer.
  Awaitable<void> finish();

 private:
  /// Repeats a call of OpenSSL for as long as it has to wait for the socket. Returns its result, which is positive if
  /// it worked.
  Awaitable<int> encrypted(std::function<int()> call);

  Socket socket_;
  Tls::Session session_;
  boost::asio::steady_timer deadline_;
};

}  // namespace allot::server
