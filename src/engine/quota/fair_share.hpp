// Fair share, as one order for starting and for stopping.
//
// Fair-share usage counts what a team has used in the window, and what its present GPUs will use in the next minutes.
// So teams that start together get GPUs in the ratio of their shares, and each start or stop moves it at once. Runs
// that can become protected are not given back in minutes, so they count a day ahead.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "engine/quota/ledger.hpp"

namespace allot::engine {

/// GPU time beyond the guarantee for each unit of share. The lowest is the furthest behind.
using FairShareUsage = std::int64_t;

class Shares {
 public:
  struct Trade {
    Gpus gained;  ///< Both by weight.
    Gpus lost;
    bool begins_earmark = false;  ///< The job would have to wait for a minimum runtime, and GPUs may idle meanwhile.
    bool stops_nothing = false;   ///< The run leaves by itself, so no margin is needed.
    bool commits = false;         ///< The job cannot save, so the GPUs will not come back before it ends.
    GpuTime to_gather{};          ///< More margin, on the side that gains.
    GpuTime to_scatter{};         ///< And on the side that loses.
  };

  /// Where a team would stand once it has gained. For several teams, the lowest of each.
  struct Bid {
    static constexpr FairShareUsage none = std::numeric_limits<FairShareUsage>::max();

    FairShareUsage used = none;
    FairShareUsage after = none;
    FairShareUsage after_waiting = none;  ///< With the margin for beginning an earmark.
    FairShareUsage steady_rate = none;    ///< What it would go on using, if its jobs just go on.

    void merge(const Bid& other) {
      *this = {std::min(used, other.used), std::min(after, other.after), std::min(after_waiting, other.after_waiting),
               std::min(steady_rate, other.steady_rate)};
    }
    [[nodiscard]] bool is_as_low_as(const Bid& other) const {
      return used <= other.used && after <= other.after && after_waiting <= other.after_waiting &&
             steady_rate <= other.steady_rate;
    }
  };
  /// By weight.
  struct Allowance {
    Gpus of_ripe_runs = no_limit;
    Gpus of_young_runs = no_limit;
  };

  explicit Shares(Duration window);

  [[nodiscard]] FairShareUsage fair_share_usage(const Account& account) const;

  /// Whether a team may take GPUs from its sibling. It must still come first after the trade, and by a margin
  /// so no preemption can be undone by the next.
  [[nodiscard]] bool may_take(const Ledger& ledger, const Account& behind, const Account& ahead,
                              const Trade& trade) const;

  // What `may_take` comes to at best, for a trade that stops runs. Searches use these to skip teams and runs.

  /// For a job of at least that weight.
  [[nodiscard]] Bid bid(const Account& behind, Gpus gained) const;
  /// A team gives only to a sibling whose bid's `after` is lower than this.
  [[nodiscard]] FairShareUsage offer(const Account& ahead) const;
  /// It loses no more to a sibling with such a bid.
  [[nodiscard]] Allowance most_to_lose(const Account& ahead, const Bid& bid) const;

  /// Whether siblings that are `lead` behind it have had most of the GPU time.
  [[nodiscard]] bool is_far_ahead(const Ledger& ledger, const Account& account, Thousandths lead) const;
  /// Whether it has had less than so much of its share of what it and its siblings have used.
  [[nodiscard]] static bool has_had_less_than(Thousandths part, const Ledger& ledger, const Account& account);

  /// A team's usage is brought up to date when its own GPUs change, and every team's at each tick of this grid.
  [[nodiscard]] Duration grid() const { return grid_; }

 private:
  [[nodiscard]] GpuTime coming(const Account& account, Gpus weight) const;

  [[nodiscard]] bool lie_either_side_of_fair(const Ledger& ledger, const Account& below, const Account& above) const;

  Duration look_ahead_;
  Duration commitment_;
  Duration settling_margin_;
  Duration stop_margin_;
  Duration earmark_margin_;
  Duration grid_;
  /// One over some of those, for `most_to_lose`.
  struct Inverses {
    double look_ahead;
    double stop;
    double stop_and_look;
    double settling_and_look;
  } per_;
};

}  // namespace allot::engine
