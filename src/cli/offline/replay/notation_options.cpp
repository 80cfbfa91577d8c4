#include "cli/offline/replay/notation_options.hpp"

namespace allot::cli {

std::vector<Option> with_notation_options(std::vector<Option> options) {
  options.push_back({"dates", "NOTATION", "For 03/04/2027 in CSV, day-first or month-first; for 46450.5, day-numbers"});
  options.push_back({"decimal", "MARK", "For 1,234 in CSV: whether the decimal mark is a point or a comma"});
  return options;
}

Notation notation_of(const Arguments& arguments) {
  return {.dates = arguments.choice<DateNotation>("dates"), .decimal = arguments.choice<DecimalMark>("decimal")};
}

}  // namespace allot::cli
