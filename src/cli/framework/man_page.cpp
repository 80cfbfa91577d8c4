#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "cli/framework/command.hpp"

namespace allot::cli {
namespace {

constexpr std::string_view opening = R"(.TH ALLOT 1 "" "allot )" ALLOT_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
allot \- share a GPU cluster by a written policy
.SH SYNOPSIS
.B allot
.I COMMAND
.RI [ FLAGS ]
.SH DESCRIPTION
allot shares GPUs between teams by guarantees, shares and limits.
It runs jobs itself on one machine, or through Slurm or Kubernetes on a cluster,
and replays a cluster's history to try a policy first.
.PP
Each command takes
.BR \-\-help ,
and
.B allot \-\-version
gives the version.
)";

constexpr std::string_view closing = R"(.SH ENVIRONMENT
.TP
.BR ALLOT_URL ", " ALLOT_TOKEN
The server, and a token for it.
Without them, a command uses its own user's server, or else this machine's.
.TP
.B ALLOT_CA
A file of the certificates to trust in a server.
.TP
.B ALLOT_TEAM
The team of a job that names none.
.TP
.B ALLOT_RUNTIME_DIR
Where servers announce themselves and commands look for them.
It keeps a trial server apart.
.TP
.B ALLOT_CGROUP
The cgroup in which the server keeps its runs.
.SH FILES
.TP
.I /var/lib/allot
The state folder of a server under systemd.
.TP
.I /etc/default/allot
Holds
.BR ALLOT_FLAGS ,
the flags of that server.
.SH EXIT STATUS
0 for success, 2 for a mistake in the flags or the files, and 1 for any other failure,
unless the command says otherwise.
.SH SEE ALSO
The manual and the examples, in
.I share/doc/allot
under the prefix of the installation, such as
.IR /usr .
)";

/// A line that roff prints as it stands: not as a request, and with the characters that a shell needs.
std::string roff_line(std::string_view text) {
  const std::string escaped = absl::StrReplaceAll(
      {text.data(), text.size()},
      {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\"", "\\(dq"}, {"~", "\\(ti"}, {"^", "\\(ha"}});
  return (text.starts_with('.') ? "\\&" : "") + escaped + '\n';
}

/// Prose is filled, and indented lines, which are examples, keep their spaces.
std::string roff_details(const std::string& details) {
  enum class Block : std::uint8_t { none, prose, example };
  std::string text;
  Block open = Block::none;
  const auto turn_to = [&](Block next) {
    if (next == open) return;
    if (open == Block::example) text += ".EE\n";
    if (next != Block::none) text += next == Block::example ? ".PP\n.EX\n" : ".PP\n";
    open = next;
  };
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(details, '\n'))) {
    if (line.empty()) {
      turn_to(Block::none);
    } else {
      turn_to(line.starts_with(' ') ? Block::example : Block::prose);
      text += roff_line(line);
    }
  }
  turn_to(Block::none);
  return text;
}

std::string roff_section(const Command& command) {
  std::string text = fmt::format(".SS {}{}.PP\n.B {}", roff_line(command.name), roff_line(command.summary + '.'),
                                 roff_line(command.usage()));
  const auto add = [&](char letter, const std::string& words, const std::string& help) {
    text += fmt::format(".TP\n.B {}{}", roff_line(letter == 0 ? words : fmt::format("-{}, {}", letter, words)),
                        roff_line(help));
  };
  for (const Positional& positional : command.positionals) add(0, positional.name, positional.help);
  if (command.trailing) add(0, "COMMAND...", command.trailing->help);
  for (const Option& option : command.options)
    add(option.letter, fmt::format("--{} {}", option.name, option.placeholder()), option.help);
  for (const Flag& flag : command.flags) add(flag.letter, "--" + flag.name, flag.help);
  return text + roff_details(command.details);
}

int print_manual(const Arguments& /*arguments*/) {
  fmt::print("{}", opening);
  std::string_view title;
  for (const Command& command : all_commands()) {
    if (command.group.title != title) {
      title = command.group.title;
      fmt::print(".SH COMMANDS {}\n", absl::AsciiStrToUpper(std::string{title}));
    }
    if (!command.hidden) fmt::print("{}", roff_section(command));
  }
  fmt::print("{}", closing);
  return 0;
}

}  // namespace

Command manual_command() {
  return {.name = "manual", .summary = "Print the man page, for installing", .hidden = true, .run = print_manual};
}

}  // namespace allot::cli
