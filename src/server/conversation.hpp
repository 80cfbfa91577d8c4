#pragma once

#include <functional>

#include "server/capacity.hpp"
#include "server/connection.hpp"

namespace allot::server {

/// What the conversations of one listening socket share. It must outlive them.
struct Host {
  const Tls* tls = nullptr;
  Capacity capacity = Capacity::of_one_listener();
  std::function<boost::asio::awaitable<http::Response>(http::Request&, Connection&)> answer;
};

/// Answers one client's requests until it leaves, is too slow, or breaks a limit.
boost::asio::awaitable<void> converse(Socket socket, http::Peer peer, Host& host);

}  // namespace allot::server
