#include "backends/slurm/stop_signal.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <functional>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "backends/slurm/records.hpp"
#include "backends/slurm/squeue_row.hpp"
#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot::slurm {
namespace {

/// From then on, scontrol shows how a job was submitted. Before, only the accounts do.
constexpr Release first_with_submit_line{25, 11};

bool is_a_signal(const std::string& name) {
  for (int number = 1; number < NSIG; ++number) {
    const char* known = ::sigabbrev_np(number);
    if (name == std::to_string(number) || (known != nullptr && name == known)) return true;
  }
  return false;
}

Words words_in(std::string_view text) {
  return absl::StrSplit(std::string{text}, absl::ByAnyChar(" \t\r\"'"), absl::SkipEmpty());
}

std::string last_value(std::span<const std::string> words, std::string_view option) {
  std::string value;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at] == option && at + 1 < words.size()) value = words[at + 1];
    if (words[at].starts_with(fmt::format("{}=", option))) value = words[at].substr(option.size() + 1);
  }
  return value;
}

std::string submit_line_of(const Commands& slurm, const Settings& settings, const std::string& job,
                           const std::string& details) {
  if (settings.release() >= first_with_submit_line) {
    constexpr std::string_view key = "SubmitLine=";
    const std::size_t at = details.find(key);
    return at == std::string::npos ? "" : details.substr(at + key.size(), details.find('\n', at) - at - key.size());
  }
  if (!settings.keeps_accounts()) return "";
  try {
    return slurm.ask({"sacct", "--noheader", "--parsable2", "--allocations", "--format=SubmitLine", "--jobs=" + job});
  } catch (const Failure&) {
    return "";  // A stop does not wait for slurmdbd.
  }
}

}  // namespace

std::string option_in_script(std::string_view script, std::string_view option) {
  Words words;
  for (const std::string& line : list_in(script, '\n')) {
    const Words in_line = words_in(line);
    if (!in_line.empty() && !in_line.front().starts_with('#')) break;
    if (!line.starts_with("#SBATCH")) continue;
    const auto remark =
        std::ranges::find_if(in_line.begin() + 1, in_line.end(), [](auto& word) { return word[0] == '#'; });
    words.insert(words.end(), in_line.begin() + 1, remark);
  }
  return last_value(words, option);
}

std::string option_in_submit_line(std::string_view line, std::string_view option, std::string_view script) {
  const Words words = words_in(line.substr(0, line.find('\n')));
  const std::filesystem::path name = std::filesystem::path{script}.filename();
  const auto is_script = [&](const std::string& word) {
    return !name.empty() && !word.starts_with('-') && std::filesystem::path{word}.filename() == name;
  };
  return last_value({words.begin(), std::ranges::find_if(words, is_script)}, option);
}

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

std::optional<StopSignal> StopSignal::ask(const Commands& slurm, const Settings& settings, const SqueueRow& row) {
  const std::string job = row.address();
  const auto from_submit_line = [&] {
    const std::string details = slurm.attempt({"scontrol", "--all", "show", "job", job}).output;
    std::string one_line = details;
    std::ranges::replace(one_line, '\n', ' ');
    return option_in_submit_line(submit_line_of(slurm, settings, job, details), "--signal",
                                 Record{one_line}["Command"]);
  };
  const auto from_script = [&] {
    const os::Captured script = slurm.attempt({"scontrol", "write", "batch_script", std::to_string(row.number), "-"});
    return option_in_script(script.output, "--signal");
  };
  // In the order in which sbatch lets them override each other, after allot's own setting.
  const std::array<std::function<std::string()>, 4> sources{[&] { return row.comment.signal(); }, from_submit_line,
                                                            [&] { return row.admin_comment.hooks_note("signal"); },
                                                            from_script};
  for (const auto& source : sources) {
    try {
      return parse(source());
    } catch (const BadInput&) {
      continue;  // sbatch would have refused it, so it was not meant for sbatch.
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
