// The parsers that are fuzzed.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

namespace allot::fuzz {

/// A parser, and what must hold of all that it accepts. `read` may throw BadInput; any other ending is a bug.
struct Target {
  std::string_view name;  ///< Also that of its folder in inputs/.
  void (*read)(std::string_view bytes);
};

/// Of what users write.
std::span<const Target> file_targets();
/// Of what other programs send.
std::span<const Target> program_targets();

/// Throws std::logic_error if there is none.
const Target& target_named(std::string_view name);

/// Gives the text to each parser, and throws BadInput if all refuse it.
void read_as_any(std::string_view text, std::initializer_list<void (*)(std::string_view)> parsers);

}  // namespace allot::fuzz
