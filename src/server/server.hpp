#pragma once

#include <filesystem>
#include <memory>

#include "server/activity_watch.hpp"
#include "server/api.hpp"
#include "server/chore.hpp"
#include "server/manager/bulletin.hpp"
#include "server/notices/budget_watch.hpp"
#include "server/notices/log_notices.hpp"
#include "server/notices/mail_notices.hpp"
#include "server/policy_watch.hpp"
#include "server/services/demand_poller.hpp"
#include "server/upkeep/eraser.hpp"
#include "server/upkeep/high_water.hpp"
#include "server/upkeep/pruner.hpp"
#include "server/webhooks/deliveries.hpp"

namespace allot::server {

struct Settings {
  AccessRules access;
  std::filesystem::path sendmail = "/usr/sbin/sendmail";
  Retention retention;
  std::filesystem::path watched_policy;  ///< Applied whenever it changes.
  TextEncoding policy_encoding;
};

/// All of the server but its sockets.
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
  Api api_;
  ActivityWatch activity_{scheduler_};
  DemandPoller demand_{scheduler_};
  PolicyWatch policy_;
  Bulletin bulletin_{scheduler_};
  BudgetWatch budgets_{scheduler_};
  LogNotices log_notices_{scheduler_};
  MailNotices mail_notices_;
  Deliveries deliveries_{scheduler_};
  Pruner pruner_;
  Eraser eraser_{scheduler_};
  HighWater high_water_{scheduler_.store().database()};
  std::unique_ptr<Chore> months_ = make_month_closer(scheduler_);
  std::unique_ptr<Chore> herald_ = make_policy_herald(scheduler_);
};

}  // namespace allot::server
