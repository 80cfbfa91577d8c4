// Adds ended runs to the totals, and deletes old logs, jobs and events, a few at each call.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "server/core/scheduler.hpp"
#include "server/maintenance/retention.hpp"
#include "store/pruning.hpp"

namespace allot::server {

class Pruner {
 public:
  Pruner(Scheduler& scheduler, Retention retention)
      : scheduler_{scheduler}, retention_{std::move(retention)}, pruning_{scheduler.database()} {}

  /// Says whether there is more to do.
  bool tend();

 private:
  /// Logs go first: on a full disk, that makes room for the rest.
  enum class Stage : std::uint8_t { logs, totals, history, events, done };

  /// One pass through the stages.
  struct Sweep {
    Stage stage = Stage::logs;
    store::EndedJob place;   ///< In the stage.
    std::set<JobId> needed;  ///< Submissions that must stay.
    JobId last_dependent{};  ///< What the jobs up to this one depend on is in `needed`.
  };

  // Each takes one step, and says whether its stage has more.
  bool step(Sweep& sweep);
  bool add_to_totals();
  bool prune_logs(Sweep& sweep);
  bool prune_history(Sweep& sweep);
  bool prune_events();

  /// What ended before this time is old.
  [[nodiscard]] Time horizon(Duration keep) const;
  Time history_horizon();
  [[nodiscard]] Time now() const;
  [[nodiscard]] Time surely_ago(Duration age) const;
  [[nodiscard]] bool has_room() const;
  void audit(const char* action, std::string text);

  Scheduler& scheduler_;
  Retention retention_;
  store::Pruning pruning_;
  std::optional<Sweep> sweep_;
  Time next_sweep_;
};

}  // namespace allot::server
