// Runs a command of allot's inside the test.
#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "cli/framework/program.hpp"

namespace allot::cli {

struct Invocation {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a command line in this process.
inline Invocation invoke(const std::vector<std::string>& words, const std::vector<Command>& commands = all_commands()) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int status = run_program(commands, words);
  return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

}  // namespace allot::cli
