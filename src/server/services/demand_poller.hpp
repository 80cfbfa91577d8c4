// Reads the demand of services that name a Prometheus query. Each question has a thread of its own.
#pragma once

#include <future>
#include <map>
#include <string>
#include <thread>

#include "server/core/scheduler.hpp"

namespace allot::server {

class DemandPoller {
 public:
  static constexpr Duration interval = std::chrono::seconds{15};

  explicit DemandPoller(Scheduler& scheduler) : scheduler_{scheduler} {}

  /// Says whether an answer is awaited.
  bool tend();

  /// Why the service's last question failed. Empty if it did not.
  static std::string failure_of(const Store& store, const std::string& service);

 private:
  struct Poll {
    Time due;
    DemandQuery asked;
    std::future<double> answer;
    std::jthread thread;
  };

  void take_answer(const Service& service, Poll& poll);

  Scheduler& scheduler_;
  std::map<std::string, Poll> polls_;
};

}  // namespace allot::server
