// The checks of `allot doctor`, with a file for each subject. This is what each of them returns.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/names.hpp"

namespace allot::cli::doctor {

enum class Verdict : std::uint8_t { ok, warning, broken };

struct Finding {
  Verdict verdict = Verdict::ok;
  std::string text;
  std::string remedy;  ///< Only what is ok has none.
};

using Findings = std::vector<Finding>;

/// From a message in allot's usual form, "what is wrong; what to do".
inline Finding finding_from(Verdict verdict, std::string_view message, std::string_view remedy_if_none) {
  const std::size_t split = message.find("; ");
  return {verdict, std::string{message.substr(0, split)},
          std::string{split == std::string_view::npos ? remedy_if_none : message.substr(split + 2)}};
}

}  // namespace allot::cli::doctor

template <>
inline constexpr auto allot::names<allot::cli::doctor::Verdict> =
    std::to_array<std::string_view>({"ok", "warning", "broken"});
