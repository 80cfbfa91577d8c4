// The months that have prices, and the bills of those that are closed. Nothing changes or deletes a closed one.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/bills/correction.hpp"
#include "store/database.hpp"

namespace allot {

struct BilledMonth {
  Month month;
  Zone zone;
  std::optional<Time> closed;
};

namespace store {

class Bills {
 public:
  explicit Bills(Database& database) : database_{database} {}

  void open(const Month& month, const Zone& zone);
  /// Oldest first.
  [[nodiscard]] std::vector<BilledMonth> months() const;
  /// The start of the oldest month that is not closed, or `never`. Its bill needs all that has run since.
  [[nodiscard]] Time open_since() const;

  /// Stores up to `count` of an open month's lines, in place of any that an earlier attempt left there.
  void put_lines(const Bill& bill, std::size_t first, std::size_t count);
  /// Once all its lines are stored.
  void close(const Bill& bill, Time now);

  /// Of a closed month.
  [[nodiscard]] Bill bill(const BilledMonth& month) const;

  void add(const Correction& correction);
  /// Those that correct the month or are billed in it, oldest first.
  [[nodiscard]] std::vector<Correction> corrections(const Month& month) const;

 private:
  Database& database_;
};

}  // namespace store
}  // namespace allot
