// Reads the CSV of what projects will need.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/job_fields.hpp"
#include "formats/notation/notation.hpp"
#include "model/need.hpp"

namespace allot {

/// Something that a project may say of a need: a column of the file, a flag, and a key over HTTP.
struct NeedField {
  std::string_view name;
  std::string_view value;  ///< What stands for the value in help: "TIME".
  std::string_view help;
  bool required = false;
  /// Throws BadInput with what is wrong with the text; the caller adds the field and the place.
  void (*set)(Need& need, std::string_view text, const TimeContext& times) = nullptr;
};

std::span<const NeedField> need_fields();

/// Throws BadInput if its fields contradict each other.
void check_need(const Need& need);

struct NeedsFile {
  std::vector<Need> needs;         ///< In row order, with ids from 1.
  std::vector<std::string> notes;  ///< What was ignored, for standard error.
};

/// Throws BadInput with the file and line.
NeedsFile parse_needs(std::string_view text, std::string_view file, const TimeContext& times,
                      const Notation& notation = {});

}  // namespace allot
