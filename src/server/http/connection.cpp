#include "server/http/connection.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "http_client/openssl.hpp"

namespace allot::server {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

}  // namespace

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

// Asio's own TLS would link OpenSSL into every command.
asio::awaitable<int> Connection::encrypted(std::function<int()> call) {
  co_await asio::post(socket_.get_executor(), asio::use_awaitable);  // A quick client must not keep others waiting.
  error_code error;
  while (!error && !has_timed_out()) {
    OPENSSL(ERR_clear_error)();
    const int result = call();
    const int need = OPENSSL(SSL_get_error)(session_.get(), result);
    if (need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE) co_return result;
    co_await socket_.async_wait(need == SSL_ERROR_WANT_READ ? Socket::wait_read : Socket::wait_write, into(error));
  }
  co_return -1;
}

asio::awaitable<bool> Connection::shake_hands(const Tls& tls) {
  constexpr char handshake_record = 0x16;
  char first = 0;
  error_code error;
  co_await socket_.async_receive(asio::buffer(&first, 1), Socket::message_peek, into(error));
  if (error || first != handshake_record) co_return !error;
  std::ignore = socket_.native_non_blocking(true, error);
  if (error) co_return false;
  session_ = tls.session_on(socket_.native_handle());
  const int result = co_await encrypted([this] { return OPENSSL(SSL_accept)(session_.get()); });
  co_return result > 0;
}

asio::awaitable<bool> Connection::read_more(std::string& buffer) {
  if (has_timed_out()) co_return false;
  std::array<char, 16384> bytes{};
  error_code error;
  std::size_t count = 0;
  if (session_) {
    co_await encrypted([&] { return OPENSSL(SSL_read_ex)(session_.get(), bytes.data(), bytes.size(), &count); });
  } else {
    count = co_await socket_.async_read_some(asio::buffer(bytes), into(error));
  }
  buffer.append(bytes.data(), count);
  co_return count > 0;
}

asio::awaitable<bool> Connection::write(std::string_view bytes) {
  error_code error;
  // Piece by piece, since a deadline that falls between two pieces finds nothing to cancel.
  for (std::size_t count = 1; !bytes.empty() && count > 0 && !has_timed_out(); bytes.remove_prefix(count)) {
    count = 0;
    if (session_) {
      const std::size_t piece = std::min<std::size_t>(bytes.size(), SSL3_RT_MAX_PLAIN_LENGTH);
      co_await encrypted([&] { return OPENSSL(SSL_write_ex)(session_.get(), bytes.data(), piece, &count); });
    } else {
      count = co_await socket_.async_write_some(asio::buffer(bytes), into(error));
    }
  }
  co_return bytes.empty();
}

asio::awaitable<void> Connection::finish() {
  allow(std::chrono::seconds{2});
  error_code error;
  if (session_) co_await encrypted([this] { return OPENSSL(SSL_shutdown)(session_.get()); });
  session_.reset();
  std::ignore = socket_.shutdown(Socket::shutdown_send, error);
  for (std::string unread; co_await read_more(unread);) unread.clear();
}

}  // namespace allot::server
