// A calendar month.
#pragma once

#include <chrono>
#include <string>

#include "model/calendar.hpp"

namespace allot {

struct Month {
  std::chrono::year_month date{};
  Span span;

  static Month in(const Zone& zone, std::chrono::year_month date);
  static Month around(Time time, const Zone& zone);

  /// It begins where this one ends, even in another zone, so no time is billed twice or never.
  [[nodiscard]] Month next(const Zone& zone) const;
  /// "2027-03".
  [[nodiscard]] std::string name() const;
};

}  // namespace allot
