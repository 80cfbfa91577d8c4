// Announces, once, that a guarantee or an order has waited `max_min_runtime` for a protected run.
#pragma once

#include "model/time.hpp"

namespace allot::server {

class Scheduler;

class DelayWatch {
 public:
  explicit DelayWatch(Scheduler& scheduler) : scheduler_{scheduler} {}

  void tend();

 private:
  Scheduler& scheduler_;
  Time next_look_;
};

}  // namespace allot::server
