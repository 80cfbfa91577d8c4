// The GPU time of all runs that there ever were, pruned or still open. A run's time is divided between the days that
// it spans, and the run itself counts on the first.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/calendar.hpp"
#include "model/run.hpp"
#include "store/database.hpp"

namespace allot {

/// What some runs add up to.
struct Total {
  std::int64_t runs = 0;
  GpuTime allocated{};
  GpuTime charged{};
  GpuTime measured{};
  GpuTime active{};
  GpuTime lost{};  ///< Allocated, for work that a stop or a node's failure destroyed.

  Total& operator+=(const Total& other);
  friend bool operator==(const Total&, const Total&) = default;
};

enum class Grouping : std::uint8_t { day, month, team, user, pool };

template <>
inline constexpr auto names<Grouping> = std::to_array<std::string_view>({"day", "month", "team", "user", "pool"});

/// What is not grouped by is empty.
struct Heading {
  std::string period;  ///< "2027-03" or "2027-03-01".
  std::string team;
  std::string user;
  std::string pool;

  friend auto operator<=>(const Heading&, const Heading&) = default;
};

/// A filter that is empty rules nothing out.
struct TotalsQuery {
  std::set<Grouping> by;
  std::optional<Time> from;   ///< Its whole day is included.
  std::optional<Time> until;  ///< Its day is included unless it is that day's start.
  std::string team;           ///< With its subtree.
  std::string user;
};

namespace store {

class Totals {
 public:
  Totals(Database& database, Zone zone, Time now) : database_{database}, zone_{std::move(zone)}, now_{now} {}

  /// Adds runs that ended before that time to the stored totals, after which they may be pruned. Returns how many.
  int take_in(Time ended_before, int limit);

  [[nodiscard]] std::map<Heading, Total> grouped(const TotalsQuery& query) const;
  /// Open runs are under `running`. Its cost does not grow with the history.
  [[nodiscard]] std::map<std::pair<std::string, Outcome>, Total> by_team_and_outcome() const;

 private:
  struct Loose {
    Run run;
    GpuTime measured{};
    GpuTime active{};
  };

  /// Runs that are not in the stored totals; without a time, the open ones too.
  [[nodiscard]] std::vector<Loose> loose_runs(std::optional<Time> ended_before = {}, int limit = -1) const;
  /// From its start to that time.
  [[nodiscard]] Total total_until(const Loose& loose, Time time) const;
  [[nodiscard]] std::map<std::string, Total> by_day(const Loose& loose) const;
  [[nodiscard]] Time end_of(const Run& run) const { return std::max(run.start, run.end.value_or(now_)); }
  [[nodiscard]] std::string day_of(Time time) const;

  Database& database_;
  Zone zone_;
  Time now_;
};

}  // namespace store
}  // namespace allot
