// Gets each webhook its events, in order and at least once. The events table is the queue, and a hook's cursor moves
// only past what was delivered or given up, so a crash repeats a second's worth and loses nothing.
#pragma once

#include <cstdint>
#include <map>

#include "server/core/scheduler.hpp"
#include "server/notifications/webhooks/sender.hpp"
#include "store/webhooks.hpp"

namespace allot::server {

class Deliveries {
 public:
  /// After an attempt fails, events older than this are given up.
  static constexpr Duration patience = std::chrono::days{3};

  explicit Deliveries(Scheduler& scheduler) : scheduler_{scheduler}, hooks_{scheduler.database()} {}
  Deliveries(const Deliveries&) = delete;
  Deliveries& operator=(const Deliveries&) = delete;
  /// Stores the cursors.
  ~Deliveries();

  /// Says whether there is more to do.
  bool tend();

 private:
  enum class Attempt : std::uint8_t { none, events, test };

  /// What is known of a hook beyond what is stored.
  struct HookQueue {
    explicit HookQueue(const Webhook& hook) : sender{hook.url, hook.secret}, cursor{hook.cursor} {}

    WebhookSender sender;
    Attempt attempt = Attempt::none;
    std::int64_t cursor;
    std::int64_t round_ends = 0;  ///< The cursor once the sender has delivered all that it took.
    Duration backoff{};
    Time next_try;
    Time next_save;
  };

  bool tend(Webhook& hook, HookQueue& queue);
  void finish_attempt(Webhook& hook, HookQueue& queue);
  void note_failure(Webhook& hook, HookQueue& queue, const std::string& failure);
  bool send_events(const Webhook& hook, HookQueue& queue);
  void drop_queues_except(const std::vector<Webhook>& hooks);

  Scheduler& scheduler_;
  store::Webhooks hooks_;
  std::map<std::int64_t, HookQueue> queues_;
};

}  // namespace allot::server
