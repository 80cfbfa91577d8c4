// The webhooks, and how far each has got.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/events.hpp"

namespace allot {

enum class TestState : std::uint8_t { none, pending, passed, failed };

template <>
inline constexpr auto names<TestState> = std::to_array<std::string_view>({"none", "pending", "passed", "failed"});

/// An address that events are sent to, and how far they have got.
struct Webhook {
  std::int64_t id = 0;
  std::string url;  ///< It may hold credentials.
  std::string secret;
  std::set<EventKind> kinds;
  Time created;
  std::string created_by;

  std::int64_t cursor = 0;   ///< No event up to this one is still due to it.
  std::int64_t dropped = 0;  ///< Events that were given up.
  bool failing = false;      ///< The last attempt failed.
  std::optional<Time> failed_at;
  std::string failure;
  TestState test = TestState::none;
  std::string test_error;
};

namespace store {

class Webhooks {
 public:
  explicit Webhooks(Database& database) : database_{database} {}

  /// Returns its id.
  std::int64_t add(const Webhook& hook);
  /// Stores the members from `cursor` on.
  void update(const Webhook& hook);
  void remove(std::int64_t id);
  /// By id.
  [[nodiscard]] std::vector<Webhook> all() const;

  /// How many events are due to it.
  [[nodiscard]] std::int64_t backlog(const Webhook& hook) const;
  /// Moves its cursor past the events from before that time, and counts those that were due to it as dropped.
  void give_up(Webhook& hook, Time before) const;

 private:
  [[nodiscard]] std::int64_t count_due(const Webhook& hook, std::int64_t through) const;

  Database& database_;
};

}  // namespace store
}  // namespace allot
