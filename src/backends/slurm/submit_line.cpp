#include "backends/slurm/submit_line.hpp"

#include <algorithm>
#include <filesystem>

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

/// From then on, scontrol shows the line. Before, only the accounts and slurmctld's own files have it.
constexpr Release first_with_submit_line{25, 11};

constexpr std::string_view no_input = "/dev/null";

/// slurmctld writes its state within five seconds of a change.
constexpr Duration time_to_save = std::chrono::seconds{7};

Words words_in(std::string_view text) {
  return absl::StrSplit(std::string{text}, absl::ByAnyChar(" \t\r\"'"), absl::SkipEmpty());
}

/// Of `scontrol show job`, where it has a line to itself.
std::string detail(const std::string& details, std::string_view key) {
  const std::string mark = fmt::format("\n   {}=", key);
  const std::size_t at = details.rfind(mark);
  if (at == std::string::npos) return "";
  std::string value = details.substr(at + mark.size(), details.find('\n', at + 1) - at - mark.size());
  return value.erase(value.find_last_not_of(' ') + 1);
}

/// Four bytes for its length, the highest first, and then the text with a zero.
std::string packed(std::string_view text) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>((text.size() + 1) >> shift & 0xff);
  return bytes.append(text) + '\0';
}

/// Takes one such text off the front. It is empty if it is null, or if the bytes are not one.
std::string_view take_packed(std::string_view& bytes) {
  std::size_t size = 0;
  for (const char byte : bytes.substr(0, 4)) size = size << 8 | static_cast<unsigned char>(byte);
  const std::string_view text = bytes.substr(std::min<std::size_t>(bytes.size(), 4)).substr(0, size);
  bytes.remove_prefix(std::min(bytes.size(), 4 + size));
  return text.size() == size && text.ends_with('\0') ? text.substr(0, size - 1) : "";
}

std::string submit_line_in_accounts(const std::string& job, const Commands& slurm) {
  try {
    return slurm.ask({"sacct", "--noheader", "--parsable2", "--allocations", "--format=SubmitLine", "--jobs=" + job});
  } catch (const Failure&) {
    return "";  // A stop does not wait for slurmdbd.
  }
}

}  // namespace

std::optional<Words> sbatch_arguments_of(const SqueueRow& row, const Commands& slurm, const Settings& settings) {
  const SqueueRow& leader = row.pieces().front();
  const std::string details = slurm.attempt({"scontrol", "--all", "show", "job", leader.address()}).output;
  const std::string script = detail(details, "Command");
  if (settings.release() >= first_with_submit_line) return sbatch_arguments_in(detail(details, "SubmitLine"), script);

  const std::string in_accounts = settings.keeps_accounts() ? submit_line_in_accounts(leader.address(), slurm) : "";
  if (!list_in(in_accounts, '\n').empty()) return sbatch_arguments_in(in_accounts, script);

  const auto state = os::read_file(std::filesystem::path{settings["StateSaveLocation"]} / "job_state");
  if (!state || !leader.admin_comment.pin || detail(details, "StdIn") != no_input) return Words{};
  const auto line = submit_line_in_state(*state, leader.admin_comment.text());
  if (!line && os::now() < leader.started.value_or(Time{}) + time_to_save) return std::nullopt;
  return sbatch_arguments_in(line.value_or(""), script);
}

Words sbatch_arguments_in(std::string_view line, std::string_view script) {
  Words words = words_in(line.substr(0, line.find('\n')));
  const std::filesystem::path name = std::filesystem::path{script}.filename();
  const auto ends_them = [&](const std::string& word) {
    return !name.empty() && !word.starts_with('-') && std::filesystem::path{word}.filename() == name;
  };
  words.erase(std::ranges::find_if(words, ends_them), words.end());
  return words;
}

Words sbatch_arguments_in_script(std::string_view script) {
  Words words;
  const auto is_remark = [](const std::string& word) { return word.starts_with('#'); };
  for (const std::string& line : list_in(script, '\n')) {
    const Words in_line = words_in(line);
    if (!in_line.empty() && !is_remark(in_line.front())) break;
    if (!line.starts_with("#SBATCH")) continue;
    words.insert(words.end(), in_line.begin() + 1, std::find_if(in_line.begin() + 1, in_line.end(), is_remark));
  }
  return words;
}

std::string value_of(std::string_view option, const Words& arguments) {
  std::string value;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] == option && at + 1 < arguments.size()) value = arguments[at + 1];
    if (arguments[at].starts_with(fmt::format("{}=", option))) value = arguments[at].substr(option.size() + 1);
  }
  return value;
}

std::optional<std::string> submit_line_in_state(std::string_view state, std::string_view admin_comment) {
  const std::size_t record = state.find(packed(admin_comment));
  if (record == std::string_view::npos || state.rfind(packed(admin_comment)) != record) return std::nullopt;
  std::string_view rest = state.substr(std::min(state.find(packed(no_input), record), state.size()));
  // What was found may be its file of errors, which comes before its input.
  for (int texts = 0; texts < 4; ++texts) {
    const std::string_view text = take_packed(rest);
    const std::size_t space = text.find(' ');
    const bool has_arguments = space != std::string_view::npos;
    if (has_arguments && std::filesystem::path{text.substr(0, space)}.filename() == "sbatch") return std::string{text};
  }
  return "";
}

}  // namespace allot::slurm
