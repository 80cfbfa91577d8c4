// How much is left of the two ways to go ahead in the queue, express runs and tiers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/state/live_run.hpp"

namespace allot::engine {

class Privileges {
 public:
  explicit Privileges(std::shared_ptr<const Layout> layout) : layout_{std::move(layout)} {}

  void book(const LiveRun& run, Side side);
  /// Counts an express run's minimum runtime against its user's day.
  void note_start(const Run& run);
  /// Says whether anybody got express time back.
  bool advance(Time now);
  void set_layout(std::shared_ptr<const Layout> layout) { layout_ = std::move(layout); }

  /// Whether a job's first run would be express, if its user had used none.
  [[nodiscard]] bool may_be_express(const Job& job) const;
  /// Whether a job's first run would be express.
  [[nodiscard]] bool is_express(const Job& job) const;
  /// The tier asked for, or normal if the job would take its team past a grant.
  [[nodiscard]] Tier tier_for(TeamIndex team, Tier asked, Gpus gpus) const;
  /// When a user next gets express time back.
  [[nodiscard]] Time next_change() const;

 private:
  struct Allowance {
    Gpus gpus;
    GpuTime used{};
  };
  struct Begun {
    std::string user;
    GpuTime time;
  };

  std::shared_ptr<const Layout> layout_;
  std::map<std::string, Allowance> express_;
  std::multimap<Time, Begun> begun_;  ///< By when each stops counting.
  std::map<std::pair<TeamIndex, Tier>, Gpus> in_tier_;
};

}  // namespace allot::engine
