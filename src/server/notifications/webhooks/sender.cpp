#include "server/notifications/webhooks/sender.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "os/process.hpp"
#include "os/spawn.hpp"
#include "server/notifications/webhooks/signature.hpp"

namespace allot::server {
namespace {

constexpr std::chrono::seconds answer_timeout{15};
/// Only the status matters, so a longer answer is cut off.
constexpr std::size_t max_answer_bytes = std::size_t{64} << 10;

}  // namespace

WebhookSender::WebhookSender(std::string url, std::string secret) : url_{std::move(url)}, secret_{std::move(secret)} {}

void WebhookSender::send(std::vector<Message> messages) {
  const auto round = [this, messages = std::move(messages)](const std::stop_token& stop) {
    os::block_all_signals();
    try {
      for (const Message& message : messages) {
        post(message, stop);
        delivered_ = std::max(delivered_.load(), message.event);
      }
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    is_sending_ = false;
  };
  failure_.reset();
  is_sending_ = true;
  try {
    thread_ = std::jthread{round};
  } catch (const std::system_error& error) {
    failure_ = error.what();
    is_sending_ = false;
  }
}

void WebhookSender::post(const Message& message, const std::stop_token& stop) {
  // The receiver holds it against its own clock, so it is the system's time.
  const std::int64_t timestamp = std::chrono::floor<std::chrono::seconds>(os::now()).time_since_epoch().count();
  const http_client::Response response = session_.fetch(
      {.method = "POST",
       .url = url_,
       .headers = {"Content-Type: application/json", "webhook-id: " + message.id,
                   fmt::format("webhook-timestamp: {}", timestamp),
                   "webhook-signature: " + webhook_signature(secret_, message.id, timestamp, message.body)},
       .body = message.body,
       .timeout = answer_timeout,
       .connect_timeout = answer_timeout,
       .max_answer_bytes = max_answer_bytes,
       .may_repeat = true},
      stop);
  if (response.failure != http_client::Failure::none && response.failure != http_client::Failure::too_large) {
    throw std::runtime_error{response.error};
  }
  if (const int status = response.status; status / 100 != 2) {
    throw std::runtime_error{fmt::format("it answered with status {}{}", status,
                                         status / 100 == 3 ? ", and redirects are not followed" : "")};
  }
}

}  // namespace allot::server
