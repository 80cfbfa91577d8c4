#include "backends/slurm/commands.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <random>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

/// Slurm's commands give up by themselves sooner, unless MessageTimeout is very long.
constexpr Duration patience = std::chrono::minutes{2};

/// Far below the limit on the length of an argument.
constexpr std::size_t jobs_per_command = 500;

/// A job of allot's own inherits these, so none may be a secret.
constexpr auto kept_variables =
    std::to_array<const char*>({"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_SACK_SOCKET"});

constexpr auto signs_of_absence = std::to_array<std::string_view>(
    {"Unable to contact slurm controller", "Socket timed out", "Zero Bytes were transmitted", "Connection refused",
     "Connection reset", "Communication connection failure", "in standby mode"});

std::string complaint_of(const std::string& program, const os::Captured& captured) {
  if (captured.timed_out) return fmt::format("{} gave no answer", program);
  const Words lines = list_in(captured.errors, '\n');
  if (lines.empty()) return fmt::format("{} failed with status {}", program, captured.status);
  const auto last = std::span{lines}.last(std::min<std::size_t>(lines.size(), 3));
  return fmt::format("{} failed: {}", program, printable(fmt::to_string(fmt::join(last, "; "))));
}

/// The pieces that end in the mark, and then the rest.
std::vector<std::string_view> split(std::string_view text, std::string_view mark) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const void* found = ::memmem(text.data(), text.size(), mark.data(), mark.size());
    if (found == nullptr) break;
    pieces.emplace_back(text.data(), static_cast<const char*>(found));
    text.remove_prefix(pieces.back().size() + mark.size());
  }
  pieces.push_back(text);
  return pieces;
}

template <typename Act>
void in_batches(std::span<const std::string> jobs, const Act& act) {
  for (std::size_t done = 0; done < jobs.size(); done += jobs_per_command) {
    act(fmt::to_string(fmt::join(jobs.subspan(done, std::min(jobs_per_command, jobs.size() - done)), ",")));
  }
}

}  // namespace

Commands::Commands(int interrupt)
    // Times as Unix seconds, and an array's list of tasks whole.
    : environment_{{"SLURM_TIME_FORMAT", "%s"}, {"SLURM_BITSTR_LEN", "0"}}, interrupt_{interrupt} {
  for (const char* name : kept_variables) {
    if (const std::optional<std::string> value = os::variable(name)) environment_[name] = *value;
  }
}

os::Captured Commands::attempt(Words arguments, const Environment& variables, std::string input) const {
  os::Invocation invocation{.arguments = std::move(arguments), .input = std::move(input), .patience = patience};
  invocation.environment.emplace(environment_).insert(variables.begin(), variables.end());
  invocation.interrupt = interrupt_;
  os::Captured captured;
  try {
    captured = os::capture(invocation);
  } catch (const std::system_error& error) {
    throw Failure{fmt::format("{}; allot needs Slurm's commands in its PATH (Debian's slurm-client)", error.what())};
  }
  const auto says = [&](std::string_view sign) { return captured.complains_of(sign); };
  if (captured.timed_out || (captured.status != 0 && std::ranges::any_of(signs_of_absence, says))) {
    throw Away{complaint_of(invocation.arguments.front(), captured)};
  }
  return captured;
}

std::string Commands::ask(Words arguments, const Environment& variables, std::string input) const {
  const std::string program = arguments.front();
  os::Captured captured = attempt(std::move(arguments), variables, std::move(input));
  if (!captured.succeeded()) throw Failure{complaint_of(program, captured)};
  return std::move(captured.output);
}

void Commands::order(Words arguments) const { std::ignore = ask(std::move(arguments)); }

void Commands::update(std::span<const std::string> jobs, const Words& settings) const {
  in_batches(jobs, [&](const std::string& list) {
    Words arguments{"scontrol", "update", "JobId=" + list};
    arguments.insert(arguments.end(), settings.begin(), settings.end());
    order(std::move(arguments));
  });
}

void Commands::for_jobs(const Words& command, std::span<const std::string> jobs) const {
  in_batches(jobs, [&](const std::string& list) {
    Words arguments = command;
    arguments.push_back(list);
    order(std::move(arguments));
  });
}

std::string secret_word(std::size_t length) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::random_device source;
  std::uniform_int_distribution<std::size_t> any{0, letters.size() - 1};
  std::string word(length, ' ');
  std::ranges::generate(word, [&] { return letters[any(source)]; });
  return word;
}

SealedFormat::SealedFormat(std::span<const std::string_view> fields) : count_{fields.size()} {
  // The first character occurs nowhere else in a mark, so the end of a field cannot complete one early.
  field_end_.front() = '~';
  row_end_.front() = '^';
  text_ = fmt::format("{}:{}", fmt::join(fields, fmt::format(":{},", field_end_)), row_end_);
  row_end_ += '\n';
}

std::vector<std::string_view> SealedFormat::rows(std::string_view output) const {
  std::vector<std::string_view> rows = split(output, row_end_);
  if (!rows.back().empty()) throw Failure{fmt::format("Slurm's answer is cut short at {}", in_quotes(rows.back()))};
  rows.pop_back();
  return rows;
}

std::vector<std::string_view> SealedFormat::fields(std::string_view row) const {
  std::vector<std::string_view> fields = split(row, field_end_);
  if (fields.size() == count_) return fields;
  throw Failure{fmt::format("Slurm gave {} of the {} fields that allot asked for; its version may not be supported",
                            fields.size(), count_)};
}

std::optional<std::int64_t> leading_number(std::string_view text) {
  std::int64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return std::nullopt;
  return value;
}

std::optional<Time> time_in(std::string_view seconds) {
  const std::optional<std::int64_t> number = leading_number(seconds);
  constexpr std::int64_t year_10000 = 253'402'300'800;
  if (!number || *number < 0 || *number >= year_10000) return std::nullopt;
  return Time{std::chrono::seconds{*number}};
}

Words list_in(std::string_view text, char separator) {
  Words items;
  if (text == "(null)") return items;
  for (const std::string_view item : split(text, {&separator, 1})) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

}  // namespace allot::slurm
