// This process: its time, user, environment and signals.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "model/job_command.hpp"
#include "model/time.hpp"
#include "os/descriptor.hpp"

namespace allot::os {

Time now();

/// The name of the user who runs this process, or their number if they have none.
std::string user_name();

Environment environment();
/// Nothing if it is unset or empty.
std::optional<std::string> variable(const char* name);

/// Each as "NAME=value".
std::vector<std::string> as_assignments(const Environment& environment);
/// Strings as exec wants them. The result points into `strings`.
std::vector<char*> as_argv(std::vector<std::string>& strings);

/// As a shell gives it: the exit status, or 128 plus the signal.
int exit_status(int wait_status);

/// Blocks the signals, in this thread and those that it starts, and delivers them through a descriptor instead.
class Signals {
 public:
  Signals(std::initializer_list<int> signals);

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] std::optional<int> next() const;

 private:
  Descriptor descriptor_;
};

}  // namespace allot::os
