#include "backends/kubernetes/api.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "formats/text.hpp"
#include "http_client/url.hpp"
#include "model/errors.hpp"
#include "os/clocks.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

std::string host_of(const std::string& url) {
  try {
    return http_client::parse_url(url).host;
  } catch (const BadInput&) {
    throw BadInput{fmt::format("{} is not the address of a server", in_quotes(url))};
  }
}

}  // namespace

bool Reply::is_for_a_budget() const {
  const auto names_one = [](const JsonView& cause) { return cause["reason"].view() == "DisruptionBudget"; };
  return std::ranges::any_of(body["details"]["causes"].items(), names_one) ||
         body["message"].view().find("more than one PodDisruptionBudget") != std::string_view::npos;
}

Api::Api(Access access)
    : access_{std::move(access)},
      base_{.url = access_.server,
            .max_answer_bytes = http_client::any_size,
            .may_repeat = true,
            .proxy_use = http_client::ProxyUse::always,
            .proxy = access_.proxy,
            .tls = {.authority_pem = access_.authority.read(), .skips_verification = access_.skips_verification}},
      credentials_{fetch_credentials(access_)},
      last_renewal_{os::uptime()} {
  const std::string host = host_of(access_.server);
  if (!access_.server_name.empty()) {
    base_.url.replace(base_.url.find(host), host.size(), access_.server_name);
    base_.connect_to = host;
  }
  session_.keep_connections(64);
}

Api::Ticket Api::send(const Request& request, OnReply on_reply, OnLine on_line) {
  http_client::Request sent = base_;
  sent.method = request.method;
  sent.url += request.path;
  sent.body = request.body;
  sent.timeout = request.patience;
  sent.tls.certificate_pem = credentials_.certificate;
  sent.tls.key_pem = credentials_.key;
  if (!credentials_.token.empty()) sent.headers.push_back("Authorization: Bearer " + credentials_.token);
  if (!request.body.empty()) sent.headers.push_back(fmt::format("Content-Type: {}", request.content_type));
  const Ticket ticket = session_.start(std::move(sent));
  calls_.emplace(ticket, Call{request.right, std::move(on_reply), std::move(on_line)});
  return ticket;
}

void Api::cancel(Ticket ticket) {
  session_.cancel(ticket);
  calls_.erase(ticket);
}

void Api::exchange(Duration at_most, Duration at_least) {
  session_.exchange(at_most, at_least);
  renew_credentials();
}

void Api::renew_credentials() {
  if (os::now() < credentials_.good_until || os::uptime() < last_renewal_ + 1s) return;
  try {
    credentials_ = fetch_credentials(access_);
    credentials_trouble_.clear();
  } catch (const std::exception& error) {
    credentials_trouble_ = error.what();  // The old ones may still do.
  }
  last_renewal_ = os::uptime();
}

void Api::deliver() {
  std::vector<Ticket> streams;
  for (const auto& [ticket, call] : calls_) {
    if (call.on_line) streams.push_back(ticket);
  }
  for (const Ticket ticket : streams) deliver_lines(ticket);

  while (const std::optional<http_client::Response> response = session_.take_finished()) {
    const Call call = std::move(calls_.extract(response->ticket).mapped());
    call.on_reply(reply_to(call, *response));
  }
}

/// A call may cancel any request, its own included.
void Api::deliver_lines(Ticket ticket) {
  const std::string lines = session_.take_lines(ticket);
  if (lines.empty()) return;
  const OnLine on_line = calls_.at(ticket).on_line;
  for (std::size_t from = 0, to = 0; from < lines.size() && calls_.contains(ticket); from = to + 1) {
    to = lines.find('\n', from);
    on_line(std::string_view{lines}.substr(from, to + 1 - from));
  }
}

Reply Api::reply_to(const Call& call, const http_client::Response& response) {
  if (response.failure != http_client::Failure::none) {
    // The details of these say how long it took, which would make the same trouble look new each time.
    const bool is_plain = response.failure == http_client::Failure::unreachable;
    return {.trouble = fmt::format("cannot reach the API server at {}: {}", access_.server,
                                   is_plain ? response.error : response.detail)};
  }
  Reply reply{.status = response.status};
  if (reply.ok() && call.on_line) {
    if (!response.body.empty()) call.on_line(response.body);
    return reply;
  }
  reply.body = reader_.read(response.body);
  if (reply.ok()) return reply;

  reply.retry_after = std::clamp(response.retry_after, 1s, 10s);
  const std::string message =
      reply.body["message"].exists() ? reply.body["message"].text() : response.body.substr(0, 200);
  if (reply.status == 401) {
    credentials_.good_until = Time{};
    reply.trouble = credentials_trouble_.empty() ? "the API server does not accept the credentials of " + access_.origin
                                                 : credentials_trouble_;
  } else if (reply.status == 403 && message.find("\" cannot ") != std::string::npos) {
    reply.trouble = fmt::format("allot lacks the right to {}", call.right);
  } else {
    reply.trouble =
        fmt::format("the API server answers {} when asked to {}: {}", reply.status, call.right, printable(message));
  }
  return reply;
}

Reply Api::ask(const Request& request) {
  std::optional<Reply> answer;
  send(request, [&](const Reply& reply) { answer = reply; });
  while (!answer) {
    exchange(1s);
    deliver();
  }
  return *answer;
}

}  // namespace allot::kubernetes
