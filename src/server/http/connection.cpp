#include "server/http/connection.hpp"

#include <array>
#include <tuple>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <poll.h>

namespace allot::server {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

}  // namespace

struct Connection::Encrypted {
  Encrypted(Socket& socket, const Tls& tls) : context{tls.share()}, stream{socket, context} {}

  asio::ssl::context context;
  asio::ssl::stream<Socket&> stream;
};

Connection::Connection(Socket socket) : socket_{std::move(socket)}, deadline_{socket_.get_executor()} {}
Connection::~Connection() = default;

void Connection::allow(Duration time) {
  deadline_.expires_after(time);
  deadline_.async_wait([weak = weak_from_this()](error_code error) {
    const std::shared_ptr<Connection> self = weak.lock();
    if (self && self->has_timed_out()) std::ignore = self->socket_.cancel(error);
  });
}

bool Connection::has_timed_out() const { return std::chrono::steady_clock::now() >= deadline_.expiry(); }

bool Connection::has_hung_up() {
  pollfd watched{.fd = socket_.native_handle(), .events = POLLRDHUP};
  return ::poll(&watched, 1, 0) > 0;
}

asio::awaitable<bool> Connection::shake_hands(const Tls& tls) {
  constexpr char handshake_record = 0x16;
  char first = 0;
  error_code error;
  co_await socket_.async_receive(asio::buffer(&first, 1), Socket::message_peek, into(error));
  if (error || first != handshake_record) co_return !error;
  encrypted_ = std::make_unique<Encrypted>(socket_, tls);
  co_await encrypted_->stream.async_handshake(asio::ssl::stream_base::server, into(error));
  co_return !error;
}

asio::awaitable<bool> Connection::read_more(std::string& buffer) {
  if (has_timed_out()) co_return false;
  std::array<char, 16384> bytes{};
  error_code error;
  std::size_t count = 0;
  if (encrypted_) {
    count = co_await encrypted_->stream.async_read_some(asio::buffer(bytes), into(error));
  } else {
    count = co_await socket_.async_read_some(asio::buffer(bytes), into(error));
  }
  buffer.append(bytes.data(), count);
  co_return !error;
}

asio::awaitable<bool> Connection::write(std::string_view bytes) {
  error_code error;
  // Piece by piece, since a deadline that falls between two pieces finds nothing to cancel.
  while (!bytes.empty() && !error && !has_timed_out()) {
    if (encrypted_) {
      bytes.remove_prefix(co_await encrypted_->stream.async_write_some(asio::buffer(bytes), into(error)));
    } else {
      bytes.remove_prefix(co_await socket_.async_write_some(asio::buffer(bytes), into(error)));
    }
  }
  co_return bytes.empty();
}

asio::awaitable<void> Connection::finish() {
  allow(std::chrono::seconds{2});
  error_code error;
  if (encrypted_) co_await encrypted_->stream.async_shutdown(into(error));
  encrypted_.reset();
  std::ignore = socket_.shutdown(Socket::shutdown_send, error);
  for (std::string unread; co_await read_more(unread);) unread.clear();
}

}  // namespace allot::server
