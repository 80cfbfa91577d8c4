// Quoting for the shell.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace allot::cli {

/// For a command that the user is to paste: in quotes, if a shell would read it as anything else.
inline std::string shell_word(const std::string& text) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view{"_-./"}.find(letter) != std::string_view::npos;
  };
  return std::ranges::all_of(text, is_plain) ? text
                                             : fmt::format("'{}'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}));
}

}  // namespace allot::cli
