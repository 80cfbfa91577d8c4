#include "server/auth/proxies.hpp"

#include <algorithm>

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "os/accounts.hpp"

namespace allot::server {
namespace {

namespace ip = boost::asio::ip;

/// Nothing for one with a zone, such as "fe80::1%eth0": a network is compared without, and would span every link.
std::optional<ip::address> address_in(const std::string& text) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(text, error);
  return error || text.find('%') != std::string::npos ? std::nullopt : std::optional{address};
}

ip::address_v6::bytes_type network_of(const ip::address& address, int prefix) {
  const ip::address_v6 mapped = address.is_v6() ? address.to_v6() : ip::make_address_v6(ip::v4_mapped, address.to_v4());
  return ip::make_network_v6(mapped, static_cast<unsigned short>(prefix)).network().to_bytes();
}

}  // namespace

ProxyAddress ProxyAddress::parse(std::string_view text) {
  ProxyAddress proxy;
  if (const std::string_view mark = "user:"; text.starts_with(mark)) {
    const std::string name{text.substr(mark.size())};
    const std::optional<os::Account> account = os::account_named(name);
    if (!account) throw BadInput{fmt::format("there is no user {} on this machine", in_quotes(name))};
    proxy.user_ = account->id;
    return proxy;
  }
  const std::size_t slash = text.find('/');
  const std::optional<ip::address> address = address_in(std::string{text.substr(0, slash)});
  if (!address) {
    throw BadInput{fmt::format("{} is not an address; write 10.0.0.5, 10.0.0.0/24 or user:NAME", in_quotes(text))};
  }
  const int width = address->is_v6() ? 128 : 32;
  const auto given = slash == std::string_view::npos ? width : parse_integer(text.substr(slash + 1), 1, width);
  proxy.prefix_ = 128 - width + static_cast<int>(given);
  proxy.network_ = network_of(*address, proxy.prefix_);
  return proxy;
}

bool ProxyAddress::covers(const http::Peer& peer) const {
  if (user_ || peer.user) return user_ == peer.user;
  const std::optional<ip::address> address = address_in(peer.address);
  return address && network_of(*address, prefix_) == network_;
}

bool ProxyAddress::covers_loopback() const { return covers({.address = "127.0.0.1"}) || covers({.address = "::1"}); }

bool Proxies::trusts(const http::Peer& peer) const {
  return std::ranges::any_of(trusted, [&](const ProxyAddress& proxy) { return proxy.covers(peer); });
}

}  // namespace allot::server
