// The life of one connection.
#pragma once

#include <functional>

#include "server/http/client_limits.hpp"
#include "server/http/connection.hpp"

namespace allot::server {

/// What the conversations of one listening socket share. It must outlive them.
struct ListenerContext {
  const Tls* tls = nullptr;
  ClientLimits limits = ClientLimits::of_one_listener();
  std::function<boost::asio::awaitable<http::Response>(http::Request&, Connection&)> answer;
};

/// Answers one client's requests until it leaves, is too slow, or breaks a limit.
boost::asio::awaitable<void> serve_connection(Socket socket, http::Peer peer, ListenerContext& listener);

}  // namespace allot::server
