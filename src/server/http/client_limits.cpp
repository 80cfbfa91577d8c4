#include "server/http/client_limits.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <sys/resource.h>

namespace allot::server {
namespace {

constexpr std::size_t small_body_bytes = std::size_t{64} << 10;

[[noreturn]] void refuse(const std::string& limit) {
  throw http::Refused{http::Status::too_many_requests, "the server is at its limit of " + limit};
}

const char* one_like(const http::Peer& peer) { return peer.user ? "one user" : "one address"; }

}  // namespace

ClientLimits ClientLimits::of_one_listener() {
  // There are two listeners. Half the files are left for connections that are being refused, and for the server's own.
  constexpr rlim_t parts = 4;
  constexpr rlim_t wanted = parts * http::max_connections;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min(wanted, files.rlim_max));
  ::setrlimit(RLIMIT_NOFILE, &files);
  return ClientLimits{std::min(files.rlim_cur, wanted) / parts};
}

ClientLimits::Ticket ClientLimits::Tally::add(const http::Peer& peer, std::size_t amount) {
  all += amount;
  by_peer[peer] += amount;
  return Ticket{[this, peer, amount] {
    all -= amount;
    by_peer[peer] -= amount;
    if (by_peer[peer] == 0) by_peer.erase(peer);
  }};
}

ClientLimits::Ticket ClientLimits::connect(const http::Peer& peer) {
  if (connections_.all >= most_connections_) refuse(fmt::format("{} connections", most_connections_));
  if (connections_.of(peer) >= http::max_connections_per_peer) {
    refuse(fmt::format("{} connections from {}", http::max_connections_per_peer, one_like(peer)));
  }
  return connections_.add(peer, 1);
}

ClientLimits::Ticket ClientLimits::receive(const http::Peer& peer, std::size_t body_size) {
  const std::size_t counted = body_size > small_body_bytes ? body_size : 0;
  if (bodies_bytes_.all + counted > http::max_bodies_bytes) {
    refuse(fmt::format("{} MiB of bodies on their way", http::max_bodies_bytes >> 20));
  }
  if (bodies_bytes_.of(peer) + counted > http::max_bodies_bytes_per_peer) {
    refuse(fmt::format("{} MiB of bodies on their way from {}", http::max_bodies_bytes_per_peer >> 20, one_like(peer)));
  }
  return bodies_bytes_.add(peer, counted);
}

}  // namespace allot::server
