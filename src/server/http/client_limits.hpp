// Keeps the clients of one listening socket within the limits that they share. What is over one is thrown as
// http::Refused.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <utility>

#include "server/http/http.hpp"

namespace allot::server {

class ClientLimits {
 public:
  /// Gives back what it stands for when it is destroyed.
  class Ticket {
   public:
    explicit Ticket(std::function<void()> give_back) : give_back_{std::move(give_back)} {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { give_back_(); }

   private:
    std::function<void()> give_back_;
  };

  /// Raises the process's limit of open files, and allows as many connections as then fit beside another's.
  static ClientLimits of_one_listener();
  explicit ClientLimits(std::size_t most_connections) : most_connections_{most_connections} {}

  [[nodiscard]] Ticket connect(const http::Peer& peer);
  /// A small body always has room, so that large ones cannot keep everyone out.
  [[nodiscard]] Ticket receive(const http::Peer& peer, std::size_t body_size);

 private:
  struct Tally {
    std::size_t all = 0;
    std::map<http::Peer, std::size_t> by_peer;

    [[nodiscard]] std::size_t of(const http::Peer& peer) const { return by_peer.contains(peer) ? by_peer.at(peer) : 0; }
    Ticket add(const http::Peer& peer, std::size_t amount);
  };

  std::size_t most_connections_;
  Tally connections_;
  Tally bodies_bytes_;
};

}  // namespace allot::server
