// What `scontrol --oneliner show` prints: a line of Key=Value for each thing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/slurm/commands.hpp"

namespace allot::slurm {

/// A value ends at the next space, so it is of no use for free text. Of a key that occurs twice, the first counts.
class Record {
 public:
  explicit Record(std::string line) : line_{std::move(line)} {}

  /// Empty if it is missing, or one of Slurm's words for no value.
  [[nodiscard]] std::string_view operator[](std::string_view key) const;
  [[nodiscard]] bool is_of(std::string_view first_key) const;
  /// Nothing if it is empty or has no limit. Throws Failure if it does not begin with a number.
  [[nodiscard]] std::optional<std::int64_t> number(std::string_view key) const;
  [[nodiscard]] Words list(std::string_view key) const { return list_in((*this)[key]); }

 private:
  std::string line_;
};

/// Those lines that begin with the key. The rest are headings, or say that there is nothing to show.
std::vector<Record> records_in(std::string_view output, std::string_view first_key);

/// The output of `scontrol show WHAT`, with what is hidden too. Throws Failure.
std::string show(const Commands& slurm, const Words& what);

}  // namespace allot::slurm
