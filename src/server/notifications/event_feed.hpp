// This folder tells people of events: by mail, in a job's log, and through webhooks/. The `_watch` files raise events.
// An EventFeed is one reader's place in the events. After a crash it may be given the last few again.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "store/events.hpp"
#include "store/store.hpp"

namespace allot::server {

class EventFeed {
 public:
  enum class Taken : std::uint8_t { ignored, acted_on, not_yet };

  /// The place is stored under that name. Events of other kinds are passed over.
  EventFeed(Store& store, std::string name, std::vector<EventKind> kinds);

  /// Offers the next few events, in order. One whose reader throws is logged and passed. Says whether more remain.
  bool offer(const std::function<Taken(const Event&)>& take);

 private:
  Store& store_;
  std::string name_;
  std::vector<EventKind> kinds_;
  std::int64_t stored_;
  std::int64_t place_;
};

}  // namespace allot::server
