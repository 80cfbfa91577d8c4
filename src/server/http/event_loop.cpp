#include "server/http/event_loop.hpp"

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
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fcntl.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"
#include "os/sockets.hpp"
#include "server/core/log.hpp"
#include "server/http/serve_connection.hpp"
#include "server/server.hpp"

namespace allot::server {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using Unix = asio::local::stream_protocol;
using SteadyClock = std::chrono::steady_clock;

constexpr auto without_throwing = asio::as_tuple(asio::use_awaitable);

// An answer that is put off is tried again at these intervals, so that a log's growth needs no event.
constexpr Duration first_pause = 2ms;
constexpr Duration longest_pause = 100ms;

/// For how long requests that keep arriving may put off the next write.
constexpr Duration longest_gathering = 5ms;
/// After this long, the changes that are left wait for the next write.
constexpr Duration longest_batch = 15ms;

tcp::endpoint resolve(asio::io_context& context, const Listener& listener) {
  const http::Address& address = listener.address;
  error_code error;
  const auto found =
      tcp::resolver{context}.resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service, error);
  if (error || found.empty()) throw BadInput{fmt::format("--listen: there is no host {}", in_quotes(address.host))};
  const std::vector<tcp::endpoint> endpoints{found.begin(), found.end()};
  // For "localhost", clients are likelier to try IPv4.
  const tcp::endpoint endpoint = std::ranges::min(endpoints, {}, [](const auto& one) { return one.address().is_v6(); });
  if (!endpoint.address().is_loopback() && !listener.tls && !listener.allow_plain_http) {
    throw BadInput{
        fmt::format("--listen: other machines can reach {}, and tokens would cross the network in plain text; "
                    "give --tls-cert and --tls-key, listen on 127.0.0.1, or add --allow-plain-http",
                    address.host)};
  }
  return endpoint;
}

// Nothing if the client has already gone.
std::optional<http::Peer> greet(tcp::socket& socket) {
  error_code error;
  std::ignore = socket.set_option(tcp::no_delay{true}, error);
  const tcp::endpoint remote = socket.remote_endpoint(error);
  if (error) return std::nullopt;
  return http::Peer{.address = remote.address().to_string()};
}

std::optional<http::Peer> greet(Unix::socket& socket) {
  const std::optional<uid_t> user = os::user_at_other_end(socket.native_handle());
  if (!user) return std::nullopt;
  return http::Peer{.user = user};
}

int copy_of(int descriptor) { return ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }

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
  explicit Running(Listener listener) : listener_{std::move(listener)} {
    const tcp::endpoint endpoint = resolve(context_, listener_);
    try {
      acceptor_ = tcp::acceptor{context_, endpoint};
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error{fmt::format("cannot listen on {}:{}: {}; choose another address with --listen",
                                           listener_.address.host, listener_.address.port, error.code().message())};
    }
  }

  [[nodiscard]] std::string url() const {
    const tcp::endpoint endpoint = acceptor_.local_endpoint();
    // A certificate is for a name.
    std::string host = listener_.tls ? listener_.address.host : endpoint.address().to_string();
    if (endpoint.address().is_unspecified()) host = endpoint.address().is_v6() ? "::1" : "127.0.0.1";
    if (host.find(':') != std::string::npos) host = '[' + host + ']';
    return fmt::format("{}://{}:{}", listener_.tls ? "https" : "http", host, endpoint.port());
  }

  void run(Server& server, int unix_socket) {
    server_ = &server;
    signals_.async_wait([this](const error_code&, int) { context_.stop(); });
    asio::co_spawn(context_, answer_doorbell(), log_failure);
    asio::co_spawn(context_, accept(acceptor_, tcp_listener_), log_failure);
    if (unix_socket >= 0) {
      unix_acceptor_.assign(Unix{}, copy_of(unix_socket));
      asio::co_spawn(context_, accept(unix_acceptor_, unix_listener_), log_failure);
    }
    while (!context_.stopped()) serve_until(take_turn());
  }

 private:
  /// A request that waits for the next write to the disk.
  struct Change {
    const http::Request& request;
    asio::steady_timer answered;  ///< Cancelled, once it is.
    Answer response;
  };

  /// Returns when the next is due at the latest.
  SteadyClock::time_point take_turn() {
    turn_is_wanted_ = false;
    make_changes();
    const Duration sleep = server_->advance();
    for (const auto& paused : std::exchange(paused_, {})) {
      if (const auto timer = paused.lock()) timer->cancel();
    }
    return SteadyClock::now() + sleep;
  }

  void serve_until(SteadyClock::time_point due) {
    while (!turn_is_wanted_ && context_.run_one_until(due) > 0) continue;
    // A request takes several steps from its connection to `change`. With a turn after each step, the clients that
    // connect for each request would get a write of their own.
    const auto enough = SteadyClock::now() + longest_gathering;
    while (context_.poll_one() > 0 && SteadyClock::now() < enough) continue;
  }

  /// All that arrived during the last write share the next.
  void make_changes() {
    if (changes_.empty()) return;
    std::vector<const http::Request*> requests;
    requests.reserve(changes_.size());
    for (const Change* change : changes_) requests.push_back(&change->request);
    std::vector<Answer> answers = server_->api().change(requests, SteadyClock::now() + longest_batch);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      changes_[i]->response = std::move(answers[i]);
      changes_[i]->answered.cancel();
    }
    changes_.erase(changes_.begin(), changes_.begin() + std::ssize(answers));
    turn_is_wanted_ = !changes_.empty();
  }

  awaitable<void> answer_doorbell() {
    asio::posix::stream_descriptor doorbell{context_, copy_of(server_->scheduler().backend().doorbell())};
    std::array<char, 256> rings{};
    for (;;) {
      co_await doorbell.async_read_some(asio::buffer(rings), asio::use_awaitable);
      turn_is_wanted_ = true;
    }
  }

  template <typename Acceptor>
  awaitable<void> accept(Acceptor& acceptor, ListenerContext& listener) {
    for (;;) {
      auto [error, socket] = co_await acceptor.async_accept(without_throwing);
      if (error) {  // Out of descriptors, most likely: let some connections end.
        asio::steady_timer pause{context_, longest_pause};
        co_await pause.async_wait(without_throwing);
      } else if (typename Acceptor::protocol_type::socket plain{std::move(socket)}; auto peer = greet(plain)) {
        asio::co_spawn(context_, serve_connection(Socket{std::move(plain)}, std::move(*peer), listener), log_failure);
      }
    }
  }

  awaitable<Answer> change(const http::Request& request) {
    Change change{.request = request, .answered = asio::steady_timer{context_, SteadyClock::time_point::max()}};
    changes_.push_back(&change);
    turn_is_wanted_ = true;
    co_await change.answered.async_wait(without_throwing);
    co_return std::move(change.response);
  }

  awaitable<http::Response> answer(http::Request& request, Connection& client) {
    const auto arrived = SteadyClock::now();
    const auto timer = std::make_shared<asio::steady_timer>(context_);
    for (Duration pause = first_pause;;) {
      const bool reads = request.method == "GET";
      Answer answer = reads ? server_->api().read(request) : std::nullopt;
      if (!reads) answer = co_await change(request);
      if (answer) co_return std::move(*answer);
      const bool is_under_way = request.progress.has_value();
      if (!is_under_way && client.has_hung_up()) {
        co_return http::error(http::Status::bad_request, "the connection was closed before the answer was ready");
      }
      // A change calls for a turn, so two that woke each other would never rest.
      if (reads && !is_under_way && pause == first_pause) paused_.push_back(timer);
      timer->expires_after(is_under_way ? std::clamp(request.waited / 8, Duration{1}, longest_pause) : pause);
      const error_code woken = std::get<0>(co_await timer->async_wait(without_throwing));
      pause = woken ? first_pause : std::min(2 * pause, longest_pause);
      request.waited = std::chrono::floor<Duration>(SteadyClock::now() - arrived);
    }
  }

  Listener listener_;
  Server* server_ = nullptr;
  ListenerContext unix_listener_{
      .answer = [this](http::Request& request, Connection& client) { return answer(request, client); }};
  ListenerContext tcp_listener_{.tls = listener_.tls ? &*listener_.tls : nullptr, .answer = unix_listener_.answer};
  asio::io_context context_{1};
  std::vector<Change*> changes_;
  std::vector<std::weak_ptr<asio::steady_timer>> paused_;  ///< Cancelled after each advance, to try again at once.
  tcp::acceptor acceptor_{context_};
  Unix::acceptor unix_acceptor_{context_};
  bool turn_is_wanted_ = false;
  asio::signal_set signals_{context_, SIGINT, SIGTERM};
};

EventLoop::EventLoop(Listener listener) : running_{std::make_unique<Running>(std::move(listener))} {}
EventLoop::~EventLoop() = default;

std::string EventLoop::url() const { return running_->url(); }
void EventLoop::run(Server& server, int unix_socket) { running_->run(server, unix_socket); }

}  // namespace allot::server
