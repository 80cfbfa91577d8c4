// Runs Slurm's commands, free of the variables by which people change their defaults and their output.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/job_command.hpp"
#include "model/time.hpp"
#include "os/capture.hpp"

namespace allot::slurm {

/// A command failed. It may have done any part of its work.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// slurmctld gave no answer, so the next command would fare no better.
class Away : public Failure {
 public:
  using Failure::Failure;
};

using Words = std::vector<std::string>;

/// Of Slurm: {22, 5}.
using Release = std::pair<int, int>;
inline constexpr Release oldest_release{22, 5};

class Commands {
 public:
  /// A command is given up when `interrupt` becomes readable.
  explicit Commands(int interrupt = -1);

  /// Returns its output. Throws Failure.
  [[nodiscard]] std::string ask(Words arguments, const Environment& variables = {}, std::string input = {}) const;
  /// For a command whose output is of no use.
  void order(Words arguments) const;
  /// Throws only if it cannot be run, or if slurmctld is away.
  [[nodiscard]] os::Captured attempt(Words arguments, const Environment& variables = {}, std::string input = {}) const;

  /// `scontrol update`, with settings such as "Priority=0".
  void update(std::span<const std::string> jobs, const Words& settings) const;
  /// A command that takes a list of jobs as its last argument.
  void for_jobs(const Words& command, std::span<const std::string> jobs) const;

 private:
  Environment environment_;
  int interrupt_;
};

/// Letters that nobody can foresee.
std::string secret_word(std::size_t length);

/// A `--Format` whose fields may hold any text. Slurm escapes nothing, so fields and rows end in secret words. The
/// format must reach the command through its environment, since everyone can read its arguments.
class SealedFormat {
 public:
  explicit SealedFormat(std::span<const std::string_view> fields);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Both throw Failure if the output is not in this format.
  [[nodiscard]] std::vector<std::string_view> rows(std::string_view output) const;
  [[nodiscard]] std::vector<std::string_view> fields(std::string_view row) const;

 private:
  std::size_t count_;
  std::string field_end_ = secret_word(9);
  std::string row_end_ = secret_word(10);
  std::string text_;
};

/// The number that the text begins with.
std::optional<std::int64_t> leading_number(std::string_view text);
/// Nothing for "N/A", "Unknown" and the like.
std::optional<Time> time_in(std::string_view seconds);
/// "a,b". Empty for "(null)".
Words list_in(std::string_view text, char separator = ',');

}  // namespace allot::slurm
