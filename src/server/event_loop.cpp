#include "server/event_loop.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "formats/text.hpp"
#include "model/errors.hpp"
#include "server/log.hpp"

namespace allot::server {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace wire = beast::http;
using namespace std::chrono_literals;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using http::Status;
using Parser = wire::request_parser<wire::string_body>;
using SteadyClock = std::chrono::steady_clock;

constexpr auto without_throwing = asio::as_tuple(asio::use_awaitable);

// An answer that is put off is tried again at these intervals, so that a log's growth needs no event.
constexpr Duration first_pause = 2ms;
constexpr Duration longest_pause = 100ms;

tcp::endpoint resolve(asio::io_context& context, const http::Address& address, Reach reach) {
  error_code error;
  const auto found =
      tcp::resolver{context}.resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service, error);
  if (error || found.empty()) throw BadInput{fmt::format("--listen: there is no host {}", in_quotes(address.host))};
  const std::vector<tcp::endpoint> endpoints{found.begin(), found.end()};
  // For "localhost", clients are likelier to try IPv4.
  const tcp::endpoint endpoint = std::ranges::min(endpoints, {}, [](const auto& one) { return one.address().is_v6(); });
  if (reach == Reach::loopback && !endpoint.address().is_loopback()) {
    throw BadInput{
        fmt::format("--listen: other machines can reach {}, and the token would cross the network in plain "
                    "text; listen on 127.0.0.1, or add --allow-plain-http",
                    address.host)};
  }
  return endpoint;
}

/// Nothing if the client has gone, or was too slow.
std::optional<http::Response> refusal_for(const error_code& error) {
  if (error == wire::error::body_limit) {
    return http::error(Status::too_large,
                       fmt::format("a request's body is limited to {} MiB", http::max_body_bytes >> 20));
  }
  if (error == wire::error::header_limit) {
    return http::error(Status::header_too_large,
                       fmt::format("a request's header is limited to {} KiB", http::max_header_bytes >> 10));
  }
  if (error == wire::error::bad_transfer_encoding) {
    return http::error(Status::length_required, "Transfer-Encoding is refused; send Content-Length");
  }
  if (error == wire::error::end_of_stream || error == wire::error::partial_message ||
      error.category() != make_error_code(wire::error::bad_method).category()) {
    return std::nullopt;
  }
  return http::error(Status::bad_request, "this is not an HTTP request: " + error.message());
}

class Connection {
 public:
  explicit Connection(tcp::socket socket) : stream_{std::move(socket)} {
    error_code ignored;
    std::ignore = stream_.socket().set_option(tcp::no_delay{true}, ignored);
  }

  awaitable<error_code> read(Parser& parser) {
    parser.header_limit(http::max_header_bytes);
    parser.body_limit(http::max_body_bytes);
    stream_.expires_after(http::transfer_timeout);
    error_code error = std::get<0>(co_await wire::async_read_header(stream_, buffer_, parser, without_throwing));
    if (error) co_return error;
    if (parser.get().count(wire::field::transfer_encoding) != 0) co_return wire::error::bad_transfer_encoding;
    if (beast::iequals(parser.get()[wire::field::expect], "100-continue")) {
      const Message go_on{wire::status::continue_, parser.get().version()};
      co_await wire::async_write(stream_, go_on, without_throwing);
    }
    stream_.expires_after(http::transfer_timeout);
    if (!parser.is_done()) error = std::get<0>(co_await wire::async_read(stream_, buffer_, parser, without_throwing));
    co_return error;
  }

  /// Says whether the connection goes on.
  awaitable<bool> write(http::Response response, bool keep_alive) {
    Message message;
    message.result(static_cast<unsigned>(response.status));
    message.set(wire::field::content_type, response.content_type);
    message.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) message.set(name, value);
    message.body() = std::move(response.body);
    message.keep_alive(keep_alive);
    message.prepare_payload();
    stream_.expires_after(http::transfer_timeout);
    const error_code error = std::get<0>(co_await wire::async_write(stream_, message, without_throwing));
    co_return keep_alive && !error;
  }

  /// Closing with input unread would reset the connection, and the client might never see the answer.
  awaitable<void> refuse(http::Response response) {
    co_await write(std::move(response), false);
    error_code error;
    std::ignore = stream_.socket().shutdown(tcp::socket::shutdown_send, error);
    stream_.expires_after(2s);
    std::array<char, 8192> unread{};
    while (!error) error = std::get<0>(co_await stream_.async_read_some(asio::buffer(unread), without_throwing));
  }

 private:
  using Message = wire::response<wire::string_body>;

  beast::tcp_stream stream_;
  beast::flat_buffer buffer_;
};

http::Request request_of(Parser& parser) {
  auto& message = parser.get();
  return {.method = std::string{message.method_string()},
          .target = std::string{message.target()},
          .authorization = std::string{message[wire::field::authorization]},
          .body = std::move(message.body())};
}

void log_failure(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    log_error(error.what());
  }
}

}  // namespace

class EventLoop::Running {
 public:
  Running(const http::Address& address, Reach reach) {
    const tcp::endpoint endpoint = resolve(context_, address, reach);
    try {
      acceptor_ = tcp::acceptor{context_, endpoint};
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error{fmt::format("cannot listen on {}:{}: {}; choose another address with --listen",
                                           address.host, address.port, error.code().message())};
    }
  }

  [[nodiscard]] std::string url() const {
    const tcp::endpoint endpoint = acceptor_.local_endpoint();
    const bool v6 = endpoint.address().is_v6();
    std::string host = endpoint.address().to_string();
    if (endpoint.address().is_unspecified()) host = v6 ? "::1" : "127.0.0.1";
    return fmt::format("http://{}:{}", v6 ? '[' + host + ']' : host, endpoint.port());
  }

  void run(Application application) {
    application_ = std::move(application);
    signals_.async_wait([this](const error_code&, int) { context_.stop(); });
    asio::co_spawn(context_, keep_advancing(), log_failure);
    asio::co_spawn(context_, answer_doorbell(), log_failure);
    asio::co_spawn(context_, accept(), log_failure);
    context_.run();
  }

 private:
  awaitable<void> keep_advancing() {
    for (;;) {
      alarm_.expires_after(application_.advance());
      for (const auto& paused : std::exchange(paused_, {})) {
        if (const auto timer = paused.lock()) timer->cancel();
      }
      co_await alarm_.async_wait(without_throwing);
    }
  }

  awaitable<void> answer_doorbell() {
    asio::posix::stream_descriptor doorbell{context_, ::dup(application_.doorbell)};
    std::array<char, 256> rings{};
    for (;;) {
      co_await doorbell.async_read_some(asio::buffer(rings), asio::use_awaitable);
      alarm_.cancel();
    }
  }

  awaitable<void> accept() {
    for (;;) {
      auto [error, socket] = co_await acceptor_.async_accept(without_throwing);
      if (error) {  // Out of descriptors, most likely: let some connections end.
        asio::steady_timer pause{context_, longest_pause};
        co_await pause.async_wait(without_throwing);
        continue;
      }
      ++connections_;
      asio::co_spawn(context_, converse(std::move(socket)), [this](const std::exception_ptr& failure) {
        --connections_;
        log_failure(failure);
      });
    }
  }

  awaitable<void> converse(tcp::socket socket) {
    Connection connection{std::move(socket)};
    std::optional<http::Response> refusal;
    if (connections_ > http::max_connections) {
      refusal = http::error(Status::too_many_requests,
                            fmt::format("the server is at its limit of {} connections", http::max_connections));
    }
    for (bool open = !refusal; open;) {
      Parser parser;
      if (const error_code error = co_await connection.read(parser)) {
        refusal = refusal_for(error);
        break;
      }
      http::Request request = request_of(parser);
      http::Response response = co_await answer(request);
      if (request.method != "GET") alarm_.cancel();
      open = co_await connection.write(std::move(response), parser.keep_alive() && request.method != "HEAD");
    }
    if (refusal) co_await connection.refuse(std::move(*refusal));
  }

  awaitable<http::Response> answer(http::Request& request) {
    const auto arrived = SteadyClock::now();
    const auto timer = std::make_shared<asio::steady_timer>(context_);
    for (Duration pause = first_pause;;) {
      std::optional<http::Response> response = application_.answer(request);
      if (response) co_return std::move(*response);
      if (pause == first_pause) paused_.push_back(timer);
      timer->expires_after(pause);
      const error_code woken = std::get<0>(co_await timer->async_wait(without_throwing));
      pause = woken ? first_pause : std::min(2 * pause, longest_pause);
      request.waited = std::chrono::floor<Duration>(SteadyClock::now() - arrived);
    }
  }

  Application application_;
  std::size_t connections_ = 0;
  asio::io_context context_{1};
  std::vector<std::weak_ptr<asio::steady_timer>> paused_;  ///< Cancelled after each advance, to try again at once.
  tcp::acceptor acceptor_{context_};
  asio::steady_timer alarm_{context_};  ///< Cancelled, to advance at once.
  asio::signal_set signals_{context_, SIGINT, SIGTERM};
};

EventLoop::EventLoop(const http::Address& address, Reach reach) : running_{std::make_unique<Running>(address, reach)} {}
EventLoop::~EventLoop() = default;

std::string EventLoop::url() const { return running_->url(); }
void EventLoop::run(Application application) { running_->run(std::move(application)); }

}  // namespace allot::server
