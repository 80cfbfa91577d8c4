// How a command declares its arguments and flags, from which parsing, help, completion and the man page follow.
// A command lies in the folder of those who use it: jobs/ for whoever runs jobs, teams/ for managers and finance,
// admin/ for administrators, serve/ for the server itself, and offline/ for trying a policy on files or on history.
// framework/ has what they share. A new flag is an `Option` or a `Flag` in its command's file. A new command joins its
// file's list, or else is named in commands.cpp. A flag that describes a job is a row of formats/job_fields.cpp
// instead, which makes it a CSV column and a key of the API too.
#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/values.hpp"

namespace allot::cli {

struct Positional {
  std::string name;  ///< In capitals: "POLICY".
  std::string help;
  bool required = true;
  bool repeats = false;  ///< Only the last may.
};

/// A flag that takes a value.
struct Option {
  std::string name;   ///< Without dashes: "stop-cost".
  std::string value;  ///< What stands for the value in help: "DURATION". Shells complete "FILE" and "DIR".
  std::string help;
  bool required = false;
  bool repeats = false;
  char letter = 0;
  std::string if_bare;  ///< Its value if none follows it. Without this, one must.

  /// "FILE", or "[BOOL]" if the value may be left out.
  [[nodiscard]] std::string placeholder() const { return if_bare.empty() ? value : '[' + value + ']'; }
};

struct Flag {
  std::string name;
  std::string help;
  char letter = 0;
};

/// What the user gave, by the name of the positional, option or flag. A bad value is BadInput that names the flag.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  /// `values` has an entry, perhaps empty, for every name that the command declares.
  Arguments(Values values, std::vector<std::string> trailing);

  [[nodiscard]] bool has(std::string_view name) const { return !all(name).empty(); }
  [[nodiscard]] const std::vector<std::string>& all(std::string_view name) const;
  /// For what is required.
  [[nodiscard]] const std::string& text(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  /// The words after `--`.
  [[nodiscard]] const std::vector<std::string>& trailing() const { return trailing_; }

  /// With any parser of formats/values.hpp: `arguments.parsed("gpus", parse_gpus)`.
  template <typename Parse>
  [[nodiscard]] auto parsed(std::string_view name, const Parse& parse) const
      -> std::optional<std::invoke_result_t<Parse, std::string_view>> {
    if (!has(name)) return std::nullopt;
    try {
      return parse(text(name));
    } catch (const BadInput& mistake) {
      refuse(name, mistake.what());
    }
  }

  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name, std::int64_t low, std::int64_t high) const;
  [[nodiscard]] std::optional<Duration> duration(std::string_view name) const;
  [[nodiscard]] std::optional<Time> time(std::string_view name, const Zone& zone,
                                         std::optional<Time> now = std::nullopt) const;
  /// Or a length such as "30d", which counts back from `now`.
  [[nodiscard]] std::optional<Time> time_or_ago(std::string_view name, const Zone& zone, Time now) const;
  template <Named Enum>
  [[nodiscard]] std::optional<Enum> choice(std::string_view name) const {
    return parsed(name, parse_named<Enum>);
  }

  /// Throws BadInput: "--gpus: " and the problem.
  [[noreturn]] static void refuse(std::string_view name, std::string_view problem);

 private:
  Values values_;
  std::vector<std::string> trailing_;
};

/// The `-- COMMAND...` at the end of a command line.
struct Trailing {
  std::string help;
  bool required = true;
};

/// Commands that the same people need, under one heading of the help and the man page.
struct CommandGroup {
  std::string_view title = "Commands";
  bool is_for_everyone = true;  ///< Of the other groups, `allot --help` gives only the commands' names.
};

struct Command {
  std::string name;     ///< One word or two: "check", "policy apply".
  std::string summary;  ///< One line, without a full stop.
  std::vector<Positional> positionals;
  std::vector<Option> options;
  std::vector<Flag> flags;
  std::optional<Trailing> trailing;
  std::string details;  ///< Ends its help: examples, and what the flags do not say.
  bool hidden = false;  ///< Run by allot itself, and left out of help and completion.
  /// Returns the exit status. BadInput makes it 2, and any other exception 1.
  std::function<int(const Arguments&)> run;

  // `all_commands` sets these.
  CommandGroup group;
  std::string_view family_summary;  ///< Of all the commands with the same first word, if that is not one itself.

  [[nodiscard]] std::string first_word() const { return name.substr(0, name.find(' ')); }
  /// "allot check POLICY [FLAGS]".
  [[nodiscard]] std::string usage() const;
};

using Commands = std::vector<Command>;

/// Moves them into a list. A vector's own braces would copy each, at every start of the program.
template <std::size_t count>
Commands listed(Command (&&commands)[count]) {  // NOLINT(modernize-avoid-c-arrays)
  return {std::move_iterator{std::begin(commands)}, std::move_iterator{std::end(commands)}};
}

/// Every command, in the order of `allot --help`.
Commands all_commands();

}  // namespace allot::cli
