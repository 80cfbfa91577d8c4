#include "http_client/session.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>

#include <absl/strings/ascii.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "http_client/libcurl.hpp"
#include "os/clocks.hpp"
#include "os/descriptor.hpp"

namespace allot::http_client {
namespace {

struct StringsReleaser {
  void operator()(curl_slist* strings) const { LIBCURL(slist_free_all)(strings); }
};
struct EasyReleaser {
  void operator()(CURL* easy) const { LIBCURL(easy_cleanup)(easy); }
};
struct MultiReleaser {
  void operator()(CURLM* multi) const { LIBCURL(multi_cleanup)(multi); }
};
using Easy = std::unique_ptr<CURL, EasyReleaser>;
using Strings = std::unique_ptr<curl_slist, StringsReleaser>;

void append(Strings& strings, const std::string& text) {
  strings.reset(LIBCURL(slist_append)(strings.release(), text.c_str()));
}

/// libcurl points into it, so it stays where it is.
struct Transfer {
  Request request;
  Response response;
  std::size_t received = 0;
  Strings headers;
  Strings connect_to;
  std::array<char, CURL_ERROR_SIZE> detail{};
  Easy easy;

  [[nodiscard]] long number(CURLINFO which) const {
    long value = 0;
    LIBCURL(easy_getinfo)(easy.get(), which, &value);
    return value;
  }

  /// What a callback returns: 0 ends the transfer.
  std::size_t accept(std::size_t count) { return (received += count) > request.max_answer_bytes ? 0 : count; }
};

std::size_t keep_body(char* bytes, std::size_t /*one*/, std::size_t count, void* data) {
  auto* transfer = static_cast<Transfer*>(data);
  transfer->response.body.append(bytes, count);
  return transfer->accept(count);
}

std::size_t keep_header(char* bytes, std::size_t /*one*/, std::size_t count, void* data) {
  auto* transfer = static_cast<Transfer*>(data);
  const std::string line{bytes, count};
  if (const std::size_t colon = line.find(':'); colon != std::string::npos) {
    transfer->response.headers[absl::AsciiStrToLower(line.substr(0, colon))] =
        std::string{absl::StripAsciiWhitespace(line.substr(colon + 1))};
  }
  return transfer->accept(count);
}

void set_text(CURL* easy, CURLoption option, const std::string& text) {
  if (!text.empty()) LIBCURL(easy_setopt)(easy, option, text.c_str());
}

void set_pem(CURL* easy, CURLoption option, std::string& pem) {
  curl_blob blob{.data = pem.data(), .len = pem.size(), .flags = CURL_BLOB_COPY};
  if (!pem.empty()) LIBCURL(easy_setopt)(easy, option, &blob);
}

void set_tls(CURL* easy, Tls& tls) {
  if (!tls.authority_pem.empty() || tls.skips_verification) {
    LIBCURL(easy_setopt)(easy, CURLOPT_CAINFO, nullptr);
    LIBCURL(easy_setopt)(easy, CURLOPT_CAPATH, nullptr);
  }
  if (tls.skips_verification) {
    LIBCURL(easy_setopt)(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    LIBCURL(easy_setopt)(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  set_text(easy, CURLOPT_CAINFO, tls.authority_file);
  set_pem(easy, CURLOPT_CAINFO_BLOB, tls.authority_pem);
  set_pem(easy, CURLOPT_SSLCERT_BLOB, tls.certificate_pem);
  set_pem(easy, CURLOPT_SSLKEY_BLOB, tls.key_pem);
}

void set_connection(Transfer& transfer) {
  CURL* easy = transfer.easy.get();
  Request& request = transfer.request;
  LIBCURL(easy_setopt)(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  // HTTP/2 would save handshakes, but with libcurl 7.88 requests hung on it after a restart of Kubernetes' API server.
  LIBCURL(easy_setopt)(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  LIBCURL(easy_setopt)(easy, CURLOPT_NOSIGNAL, 1L);
  LIBCURL(easy_setopt)(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  LIBCURL(easy_setopt)(easy, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  LIBCURL(easy_setopt)(easy, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(request.connect_timeout.count()));
  if (request.method != "GET" && !request.may_repeat) LIBCURL(easy_setopt)(easy, CURLOPT_FRESH_CONNECT, 1L);
  const bool may_use_proxy = request.proxy_use == ProxyUse::always ||
                             (request.proxy_use == ProxyUse::for_https && request.url.starts_with("https://"));
  if (!may_use_proxy) LIBCURL(easy_setopt)(easy, CURLOPT_NOPROXY, "*");
  set_text(easy, CURLOPT_PROXY, request.proxy);
  if (!request.connect_to.empty()) append(transfer.connect_to, "::" + request.connect_to + ':');
  LIBCURL(easy_setopt)(easy, CURLOPT_CONNECT_TO, transfer.connect_to.get());
  set_tls(easy, request.tls);
}

void set_message(Transfer& transfer) {
  const auto& easy = transfer.easy;
  const Request& request = transfer.request;
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_URL, request.url.c_str());
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_CUSTOMREQUEST, request.method.c_str());
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_USERAGENT, "allot");
  append(transfer.headers, "Expect:");  // Or a large body would wait to be asked for.
  for (const std::string& header : request.headers) append(transfer.headers, header);
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_HTTPHEADER, transfer.headers.get());
  if (request.method == "POST" || !request.body.empty()) {
    LIBCURL(easy_setopt)(easy.get(), CURLOPT_POSTFIELDS, request.body.data());
    LIBCURL(easy_setopt)(easy.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  }
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_BUFFERSIZE, 1L << 16);
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_WRITEFUNCTION, keep_body);
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_HEADERFUNCTION, keep_header);
  LIBCURL(easy_setopt)(easy.get(), CURLOPT_ERRORBUFFER, transfer.detail.data());
  for (const CURLoption option : {CURLOPT_WRITEDATA, CURLOPT_HEADERDATA, CURLOPT_PRIVATE}) {
    LIBCURL(easy_setopt)(easy.get(), option, &transfer);
  }
}

Failure failure_of(CURLcode result) {
  if (result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT) return Failure::unreachable;
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) return Failure::untrusted;
  return result == CURLE_WRITE_ERROR ? Failure::too_large : Failure::other;
}

Response response_of(Transfer& transfer, CURLcode result) {
  Response response = std::move(transfer.response);
  response.status = static_cast<int>(transfer.number(CURLINFO_RESPONSE_CODE));
  response.was_sent = transfer.number(CURLINFO_REQUEST_SIZE) > 0;
  curl_off_t seconds = 0;
  LIBCURL(easy_getinfo)(transfer.easy.get(), CURLINFO_RETRY_AFTER, &seconds);
  response.retry_after = std::chrono::seconds{seconds};
  if (result == CURLE_OK) return response;
  response.failure = failure_of(result);
  response.error = LIBCURL(easy_strerror)(result);
  response.detail = transfer.detail.front() == 0 ? response.error : transfer.detail.data();
  return response;
}

}  // namespace

/// By libcurl's socket interface, which serves only the connections that are ready: most of Kubernetes' are idle logs.
struct Session::Curl {
  Curl() = default;
  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;
  ~Curl() {
    while (!transfers.empty()) remove(transfers.begin()->first);
  }

  static int on_socket(CURL* /*easy*/, curl_socket_t socket, int what, void* self, void* /*data*/) {
    std::vector<pollfd>& all = static_cast<Curl*>(self)->sockets;
    std::erase_if(all, [&](const pollfd& one) { return one.fd == socket; });
    if (what == CURL_POLL_REMOVE) return 0;
    const int events = ((what & CURL_POLL_IN) != 0 ? POLLIN : 0) | ((what & CURL_POLL_OUT) != 0 ? POLLOUT : 0);
    all.push_back({.fd = socket, .events = static_cast<short>(events)});
    return 0;
  }

  static int on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
    static_cast<Curl*>(self)->timer =
        milliseconds < 0 ? std::nullopt : std::optional{os::uptime() + Duration{milliseconds}};
    return 0;
  }

  /// Returns how many transfers have not ended.
  [[nodiscard]] int act(curl_socket_t socket, int events) const {
    int running = 0;
    LIBCURL(multi_socket_action)(multi.get(), socket, events, &running);
    return running;
  }

  void run_timer() {
    if (!timer || *timer > os::uptime()) return;
    timer.reset();
    std::ignore = act(CURL_SOCKET_TIMEOUT, 0);
  }

  void remove(Ticket ticket) {
    const auto node = transfers.extract(ticket);
    if (!node) return;
    Easy easy = std::move(node.mapped()->easy);
    LIBCURL(multi_remove_handle)(multi.get(), easy.get());
    LIBCURL(easy_reset)(easy.get());
    spare.push_back(std::move(easy));
  }

  os::Descriptor alarm{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::vector<pollfd> sockets{{.fd = alarm.get(), .events = POLLIN}};
  std::optional<Duration> timer;
  std::unique_ptr<CURLM, MultiReleaser> multi{LIBCURL(multi_init)()};
  std::map<Ticket, std::unique_ptr<Transfer>> transfers;
  std::vector<Easy> spare;  ///< Each remembers its TLS sessions, which shortens the next handshake.
  std::uint64_t tickets = 0;
};

Session::Session() {
  static const bool is_set_up = LIBCURL(global_init)(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  curl_ = std::make_unique<Curl>();
  if (!is_set_up || !curl_->alarm.is_open() || !curl_->multi) throw std::runtime_error{"cannot set up libcurl"};
  LIBCURL(multi_setopt)(curl_->multi.get(), CURLMOPT_SOCKETFUNCTION, Curl::on_socket);
  LIBCURL(multi_setopt)(curl_->multi.get(), CURLMOPT_SOCKETDATA, curl_.get());
  LIBCURL(multi_setopt)(curl_->multi.get(), CURLMOPT_TIMERFUNCTION, Curl::on_timer);
  LIBCURL(multi_setopt)(curl_->multi.get(), CURLMOPT_TIMERDATA, curl_.get());
}

Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

void Session::keep_connections(int count) {
  LIBCURL(multi_setopt)(curl_->multi.get(), CURLMOPT_MAXCONNECTS, long{count});
}

Response Session::fetch(Request request, const std::stop_token& stop) {
  const Ticket ticket = start(std::move(request));
  const std::stop_callback wake_on_stop{stop, [this] { wake(); }};
  while (!stop.stop_requested()) {
    exchange(std::chrono::seconds{1});
    if (std::optional<Response> response = take_finished()) return std::move(*response);
  }
  Response response = response_of(*curl_->transfers.at(ticket), CURLE_ABORTED_BY_CALLBACK);
  cancel(ticket);
  return response;
}

Ticket Session::start(Request request) {
  if (curl_->spare.empty()) curl_->spare.emplace_back(LIBCURL(easy_init)());
  const Ticket ticket{++curl_->tickets};
  auto transfer = std::make_unique<Transfer>();
  transfer->request = std::move(request);
  transfer->response.ticket = ticket;
  transfer->easy = std::move(curl_->spare.back());
  curl_->spare.pop_back();
  if (!transfer->easy) throw std::runtime_error{"cannot set up libcurl"};
  set_connection(*transfer);
  set_message(*transfer);
  LIBCURL(multi_add_handle)(curl_->multi.get(), transfer->easy.get());
  curl_->transfers.emplace(ticket, std::move(transfer));
  return ticket;
}

void Session::cancel(Ticket ticket) { curl_->remove(ticket); }

void Session::exchange(Duration at_most, Duration at_least) {
  curl_->run_timer();
  const bool one_has_ended = std::cmp_less(curl_->act(CURL_SOCKET_TIMEOUT, 0), curl_->transfers.size());
  std::this_thread::sleep_for(at_least);
  at_most = one_has_ended ? Duration{} : std::max(at_most - at_least, Duration{});
  if (curl_->timer) at_most = std::clamp(*curl_->timer - os::uptime(), Duration{}, at_most);

  std::vector<pollfd> ready = curl_->sockets;
  ::poll(ready.data(), ready.size(), static_cast<int>(at_most.count()));
  for (const pollfd& one : ready) {
    if (one.revents == 0) continue;
    if (one.fd == curl_->alarm.get()) {
      std::ignore = curl_->alarm.read_some(sizeof(eventfd_t));
    } else {
      std::ignore = curl_->act(one.fd, ((one.revents & ~POLLOUT) != 0 ? CURL_CSELECT_IN : 0) |
                                           ((one.revents & POLLOUT) != 0 ? CURL_CSELECT_OUT : 0));
    }
  }
  curl_->run_timer();
}

void Session::wake() const { ::eventfd_write(curl_->alarm.get(), 1); }

std::optional<Response> Session::take_finished() {
  int left = 0;
  const CURLMsg* message = LIBCURL(multi_info_read)(curl_->multi.get(), &left);
  if (message == nullptr) return std::nullopt;
  Transfer* transfer = nullptr;
  LIBCURL(easy_getinfo)(message->easy_handle, CURLINFO_PRIVATE, &transfer);
  Response response = response_of(*transfer, message->data.result);
  curl_->remove(response.ticket);
  return response;
}

bool Session::is_streaming(Ticket ticket) const {
  const auto found = curl_->transfers.find(ticket);
  return found != curl_->transfers.end() && found->second->number(CURLINFO_RESPONSE_CODE) == 200;
}

std::string Session::take_lines(Ticket ticket) {
  if (!is_streaming(ticket)) return "";
  std::string& body = curl_->transfers.at(ticket)->response.body;
  std::string lines = body.substr(0, body.rfind('\n') + 1);
  body.erase(0, lines.size());
  return lines;
}

}  // namespace allot::http_client
