// What the caller could approve requests out of, as things stand.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/exceptions/amended_policy.hpp"
#include "server/api/routes.hpp"

namespace allot::server {

/// One way to approve a request.
struct Offer {
  Exception exception;  ///< As it would be granted now: with its source, its start and its nodes.
  Obstacle obstacle;
};

/// What was asked for, but beginning no sooner than now and, if it is a reservation, than its nodes can be clear.
Exception as_of_now(Exception exception, Scheduler& scheduler);

/// It holds on to nothing of the server, so another thread may use it. Each exception is given `as_of_now`.
class Offers {
 public:
  explicit Offers(const Call& call);

  /// The teams above, nearest first, then the cluster, and then the teams that could give it up.
  [[nodiscard]] std::vector<Offer> all_for(const Exception& asked) const;
  /// Out of that source or, if it is empty, the first that can spare it. Throws if the caller cannot give it.
  [[nodiscard]] Exception choose(const Exception& asked, const std::string& source) const;
  /// What it would do, or what is in its way.
  [[nodiscard]] std::string describe(const Offer& offer) const;

 private:
  /// A run that cannot be preempted.
  struct LastingRun {
    std::string pool;
    Gpus gpus;
    Time ends;
  };

  [[nodiscard]] std::vector<Offer> out_of_each(const Exception& asked, const std::vector<std::string>& sources) const;
  [[nodiscard]] Offer out_of(Exception exception, const std::string& source) const;
  [[nodiscard]] Obstacle used_by_lasting_runs(const Exception& exception) const;

  Caller caller_;
  Time now_;
  Policy policy_;
  std::shared_ptr<const AmendedPolicy> amended_;
  std::vector<PoolSize> pools_;
  std::vector<TeamStatus> teams_;
  std::map<std::string, std::vector<LastingRun>> lasting_;  ///< By team.
};

}  // namespace allot::server
