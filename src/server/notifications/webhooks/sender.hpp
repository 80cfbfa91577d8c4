// Posts signed messages to one address. Each round has a thread of its own, so that no receiver, and no look-up of
// a name, delays anything else.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "http_client/session.hpp"

namespace allot::server {

struct Message {
  std::int64_t event = 0;
  std::string id;  ///< The same at each attempt.
  std::string body;
};

class WebhookSender {
 public:
  WebhookSender(std::string url, std::string secret);

  /// Posts them in order, up to the first that fails. Only when it is not sending.
  void send(std::vector<Message> messages);
  [[nodiscard]] bool is_sending() const { return is_sending_; }
  /// Cuts the round short, without waiting for it.
  void cancel() { thread_.request_stop(); }

  /// The highest event that it has delivered.
  [[nodiscard]] std::int64_t delivered() const { return delivered_; }
  /// Why the last round ended early, in words that hold nothing of the address. Only when it is not sending.
  [[nodiscard]] const std::optional<std::string>& failure() const { return failure_; }

 private:
  /// Throws if the receiver does not take it.
  void post(const Message& message, const std::stop_token& stop);

  std::string url_;
  std::string secret_;
  http_client::Session session_;
  std::optional<std::string> failure_;
  std::atomic<std::int64_t> delivered_ = 0;
  std::atomic<bool> is_sending_ = false;
  std::jthread thread_;  ///< Last, so that it has ended before the rest goes.
};

}  // namespace allot::server
