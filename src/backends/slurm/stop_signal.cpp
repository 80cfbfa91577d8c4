#include "backends/slurm/stop_signal.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "backends/slurm/submit_line.hpp"
#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot::slurm {
namespace {

bool is_a_signal(const std::string& name) {
  for (int number = 1; number < NSIG; ++number) {
    const char* known = ::sigabbrev_np(number);
    if (name == std::to_string(number) || (known != nullptr && name == known)) return true;
  }
  return false;
}

}  // namespace

StopSignal StopSignal::parse(std::string_view text) {
  const std::string upper = absl::AsciiStrToUpper(std::string{text});
  const std::size_t colon = upper.find(':');
  const std::size_t sign = upper.find('@');
  const std::string flags = colon == std::string::npos ? "" : upper.substr(0, colon);
  StopSignal signal{.name = upper.substr(colon + 1, sign - colon - 1),
                    .is_for_shell = flags.find('B') != std::string::npos};
  if (signal.name.starts_with("SIG")) signal.name.erase(0, 3);
  const std::optional<std::int64_t> seconds = sign == std::string::npos ? 60 : leading_number(upper.substr(sign + 1));
  if (!is_a_signal(signal.name) || flags.find_first_not_of("BR") != std::string::npos || seconds.value_or(-1) < 0) {
    throw BadInput{fmt::format("{} is not a signal with its seconds, as B:USR1@120", in_quotes(text))};
  }
  constexpr std::int64_t longest = 65'535;
  signal.notice = std::chrono::seconds{std::min(*seconds, longest)};
  return signal;
}

std::optional<StopSignal> StopSignal::of(const SqueueRow& row, const Words& sbatch_arguments, const Commands& slurm) {
  const std::string script =
      slurm.attempt({"scontrol", "write", "batch_script", std::to_string(row.number), "-"}).output;
  // In the order in which sbatch lets them override each other, after allot's own setting.
  const std::array sources{row.comment.signal(), value_of("--signal", sbatch_arguments),
                           row.admin_comment.hooks_note("signal"),
                           value_of("--signal", sbatch_arguments_in_script(script))};
  for (const std::string& source : sources) {
    try {
      return parse(source);
    } catch (const BadInput&) {
      continue;  // It is empty, or was not meant for sbatch, which would have refused it.
    }
  }
  return std::nullopt;
}

bool StopSignal::send(const Commands& slurm, const std::string& job) const {
  // Only with --verbose does it tell of a job that has ended.
  Words command{"scancel", "--verbose", "--signal=" + name, job};
  if (is_for_shell) command.insert(command.begin() + 1, "--batch");
  const os::Captured answer = slurm.attempt(command);
  if (answer.complains_of("already completing") || answer.complains_of("Invalid job id")) return false;
  if (!answer.succeeded()) throw Failure{"scancel failed: " + printable(answer.errors)};
  return true;
}

}  // namespace allot::slurm
