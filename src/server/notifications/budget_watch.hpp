// Announces that a budget is low, and that it is spent: once in each period, and again only after it has been below.
#pragma once

#include "server/core/scheduler.hpp"

namespace allot::server {

class BudgetWatch {
 public:
  explicit BudgetWatch(Scheduler& scheduler) : scheduler_{scheduler} {}

  void tend();

 private:
  Scheduler& scheduler_;
  Time next_look_;
};

}  // namespace allot::server
