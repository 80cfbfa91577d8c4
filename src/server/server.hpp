// The server, but for its sockets. A request comes in through http/, is given a caller by auth/ and a route by api/,
// and makes its change through core/scheduler.hpp. This class runs the periodic tasks around that.
// external/ follows Slurm's or Kubernetes' jobs, and each other folder has one feature.
#pragma once

#include <memory>

#include "server/api/api.hpp"
#include "server/core/activity_watch.hpp"
#include "server/core/periodic_task.hpp"
#include "server/external/reason_publisher.hpp"
#include "server/maintenance/environment_eraser.hpp"
#include "server/maintenance/high_water_mark.hpp"
#include "server/maintenance/pruner.hpp"
#include "server/notifications/budget_watch.hpp"
#include "server/notifications/log_notices.hpp"
#include "server/notifications/mail_notices.hpp"
#include "server/notifications/webhooks/deliveries.hpp"
#include "server/policy/policy_watch.hpp"
#include "server/services/demand_poller.hpp"
#include "server/settings.hpp"

namespace allot::server {

class Server {
 public:
  /// The store must hold a policy. Throws if its state cannot be loaded.
  Server(Store& store, Backend& backend, Clock::Source clock, const Settings& settings);

  Api& api() { return api_; }
  Scheduler& scheduler() { return scheduler_; }

  /// Does all that is due, and returns when to call it again at the latest. It does not throw.
  Duration advance();

 private:
  Scheduler scheduler_;
  PolicyWatch policy_;
  Api api_;
  ActivityWatch activity_{scheduler_};
  DemandPoller demand_{scheduler_};
  ReasonPublisher reason_publisher_{scheduler_};
  BudgetWatch budgets_{scheduler_};
  LogNotices log_notices_{scheduler_};
  MailNotices mail_notices_;
  Deliveries deliveries_{scheduler_};
  Pruner pruner_;
  EnvironmentEraser eraser_{scheduler_};
  HighWater high_water_{scheduler_.database()};
  std::unique_ptr<PeriodicTask> months_ = make_month_closer(scheduler_);
  std::unique_ptr<PeriodicTask> announcer_ = make_policy_announcer(scheduler_);
};

}  // namespace allot::server
