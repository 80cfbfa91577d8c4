// Fair share, as one order for starting and for stopping.
//
// Fair-share usage counts what a team has used in the window, and what its present GPUs will use in the next minutes.
// So teams that start together get GPUs in the ratio of their shares, and each start or stop moves it at once. Runs
// that can become protected are not given back in minutes, so they count a day ahead.
#pragma once

#include <cstdint>

#include "engine/quota/ledger.hpp"

namespace allot::engine {

/// GPU time beyond the guarantee for each unit of share. The lowest is the furthest behind.
using FairShareUsage = std::int64_t;

class Shares {
 public:
  struct Trade {
    Gpus gained;
    Gpus lost;
    bool begins_earmark = false;  ///< The job would have to wait for a minimum runtime, and GPUs may idle meanwhile.
    bool stops_nothing = false;   ///< The run leaves by itself, so no margin is needed.
    bool commits = false;         ///< The job cannot save, so the GPUs will not come back before it ends.
    GpuTime to_gather{};          ///< More margin, on the side that gains.
    GpuTime to_scatter{};         ///< And on the side that loses.

    friend bool operator==(const Trade&, const Trade&) = default;
  };

  /// One side of a trade.
  struct Position {
    FairShareUsage used = 0;
    FairShareUsage after = 0;

    [[nodiscard]] bool is_behind(const Position& other) const { return used < other.used && after < other.after; }
  };

  explicit Shares(Duration window);

  [[nodiscard]] FairShareUsage fair_share_usage(const Account& account) const;

  /// Whether a team may take GPUs from its sibling. It must still come first after the trade, and by a margin
  /// so no preemption can be undone by the next.
  [[nodiscard]] bool may_take(const Ledger& ledger, const Account& behind, const Account& ahead,
                              const Trade& trade) const;
  /// A run past its minimum is taken only where the first of these `is_behind` the second.
  [[nodiscard]] Position after_gain(const Account& behind, Gpus gained) const;
  [[nodiscard]] Position after_loss(const Account& ahead, Gpus lost) const;

  /// Whether siblings that are `lead` behind it have had most of the GPU time.
  [[nodiscard]] bool is_far_ahead(const Ledger& ledger, const Account& account, Thousandths lead) const;
  /// Whether it has had less than so much of its share of what it and its siblings have used.
  [[nodiscard]] static bool has_had_less_than(Thousandths part, const Ledger& ledger, const Account& account);

  /// Fair-share usage drifts between events, so it is looked at again on a fixed grid.
  [[nodiscard]] Time next_look(Time now) const;

 private:
  [[nodiscard]] GpuTime coming(const Account& account, Gpus charged) const;

  [[nodiscard]] bool lie_either_side_of_fair(const Ledger& ledger, const Account& below, const Account& above) const;

  Duration look_ahead_;
  Duration commitment_;
  Duration settling_margin_;
  Duration stop_margin_;
  Duration earmark_margin_;
  Duration grid_;
};

}  // namespace allot::engine
