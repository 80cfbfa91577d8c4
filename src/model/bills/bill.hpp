// A bill, its lines and its totals. This folder has the values of chargeback; reports/bills works them out.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/bills/money.hpp"
#include "model/bills/month.hpp"
#include "model/names.hpp"

namespace allot {

enum class LineKind : std::uint8_t {
  // Time in runs.
  charged,
  reserved,     ///< Charged, in its team's own reservation.
  over_budget,  ///< Best-effort only because a budget was spent.
  best_effort,
  // What a team had a right to, and left.
  unused_reservation,
  unused_guarantee,
  // The parts of a monthly cost that no team pays.
  given_away,  ///< As best-effort time.
  unused,
  correction,  ///< What a wrong price in a closed month came to. Its price and cost are differences.
};

template <>
inline constexpr auto names<LineKind> =
    std::to_array<std::string_view>({"charged", "reserved", "over-budget", "best-effort", "unused-reservation",
                                     "unused-guarantee", "given-away", "unused", "correction"});

/// GPU time of one kind, at one price, in one month. It says all that it needs to, so it outlasts its job.
struct BillLine {
  std::string team;  ///< Empty on the cluster's own lines.
  LineKind kind = LineKind::charged;
  std::string job;  ///< Its label. This and the next five are empty unless the time is a run's.
  int attempt = 0;
  std::string name;
  std::string user;
  std::string project;
  std::string tier;
  std::string reservation;
  std::string pool;
  std::string model;
  Span span;  ///< From the first of its time until the last.
  GpuTime gpu_time{};
  Price price = 0;  ///< Of a GPU-hour. Under a monthly cost, the nearest to what it came to.
  Cents cost = 0;
  GpuTime lost{};        ///< The part of its time whose work a stop or a node's failure destroyed.
  std::string corrects;  ///< The month of a correction's time.
};

struct Bill {
  std::optional<Month> month;  ///< Nothing for the whole of a replay.
  Span span;                   ///< As much of it as is known.
  std::optional<Time> closed;
  Zone zone;
  Currency currency;
  std::vector<std::string> notes;
  std::vector<BillLine> lines;                       ///< In `TreeOrder` and then by time, the cluster's own last.
  std::optional<std::vector<std::string>> subtrees;  ///< To which it has been narrowed.

  /// Leaves only the lines of these teams and of those below them.
  void narrow_to(std::vector<std::string> teams);
  [[nodiscard]] bool shows(std::string_view team) const;
};

/// Of teams' paths: each is followed by its subtree, and siblings go by name.
struct TreeOrder {
  bool operator()(std::string_view a, std::string_view b) const;
};

/// The order of a bill's lines.
bool comes_first(const BillLine& a, const BillLine& b);

struct Subtotal {
  GpuTime gpu_time{};
  Cents cost = 0;
};

struct Dues {
  std::map<LineKind, Subtotal> kinds;
  GpuTime lost{};

  [[nodiscard]] Subtotal of(LineKind kind) const;
  [[nodiscard]] GpuTime charged() const { return of(LineKind::charged).gpu_time + of(LineKind::reserved).gpu_time; }
  [[nodiscard]] Cents cost() const;
};

/// Every figure is a sum of lines, so children add up to their parents.
struct BillTotals {
  std::map<std::string, Dues, TreeOrder> teams;  ///< Each with its subtree.
  Dues cluster;                                  ///< Its own lines.
  Dues all;
};

BillTotals add_up(const Bill& bill);

}  // namespace allot
