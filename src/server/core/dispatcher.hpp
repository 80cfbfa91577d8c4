// Makes the back end's runs agree with the stored ones, and finds those that have ended.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "backends/backend.hpp"
#include "server/maintenance/recovery.hpp"

namespace allot::server {

class Scheduler;

class Dispatcher {
 public:
  struct Ended {
    Run run;
    RunEnd end;
  };

  explicit Dispatcher(Scheduler& scheduler);

  /// In the order in which they ended.
  [[nodiscard]] std::vector<Ended> ended_runs(const Listing& listing) const;
  /// Gives every order that the listing does not show as done. Call it outside any change.
  void reconcile(const Listing& listing);

 private:
  [[nodiscard]] bool has_lost_its_job(RunId unlisted) const;
  void prepare_launches(const std::vector<std::pair<RunId, JobId>>& runs);
  void start(const Run& run);
  void stop(const Run& run, const std::map<JobId, Successor>& successors);
  [[nodiscard]] std::map<JobId, Successor> successors() const;
  void try_to(const char* verb, RunId run, const std::function<void()>& order);

  Scheduler& scheduler_;
  LostRuns lost_;
  std::map<RunId, Launch> starting_;         ///< Ordered, and not yet listed.
  std::map<RunId, std::string> complaints_;  ///< So that an order which keeps failing is logged once.
};

}  // namespace allot::server
