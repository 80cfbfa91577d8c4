// Runs a program, and keeps its output.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_command.hpp"
#include "model/time.hpp"

namespace allot::os {

struct Invocation {
  std::vector<std::string> arguments;  ///< The first is looked for in this process's PATH. No shell reads them.
  std::string input;
  Duration patience = std::chrono::minutes{1};
  std::optional<Environment> environment;  ///< This process's, when absent.
  int interrupt = -1;                      ///< A descriptor that ends the patience by becoming readable.
};

struct Captured {
  int status = 0;  ///< As a shell gives it.
  std::string output;
  std::string errors;
  bool timed_out = false;  ///< It was killed, with its process group, and may have done any part of its work.

  [[nodiscard]] bool succeeded() const { return status == 0 && !timed_out; }
  [[nodiscard]] bool complains_of(std::string_view words) const { return errors.find(words) != std::string::npos; }
};

/// Runs a program to its end, from any thread. Throws std::system_error if it cannot be started.
Captured capture(const Invocation& invocation);

}  // namespace allot::os
