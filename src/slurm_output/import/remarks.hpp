// What an import tells its user, so that nothing is left out or guessed in silence.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace allot::slurm {

/// How often each thing happened, in the order in which they first did.
class Tally {
 public:
  struct Entry {
    std::string what;
    std::string first;  ///< The job or line of the first time.
    std::size_t count = 0;
  };

  void add(std::string_view what, std::string_view example) {
    auto entry = std::ranges::find(entries_, what, &Entry::what);
    if (entry == entries_.end()) entry = entries_.insert(entry, {std::string{what}, std::string{example}});
    ++entry->count;
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

struct Remarks {
  Tally skipped;
  Tally adapted;  ///< Imported, but not quite as they were.
  std::vector<std::string> notes;
};

}  // namespace allot::slurm
