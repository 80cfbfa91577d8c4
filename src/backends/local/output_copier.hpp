// Copies a command's output to the file of `--output`.
#pragma once

#include <string>

namespace allot::local {

/// In the command's process, once it has only its user's rights. From here on, its output is appended to the file as
/// well, by a process of the run. False, with `errno` set, if it cannot be.
bool copy_output_to(const std::string& file);

}  // namespace allot::local
