#include <functional>
#include <map>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/framework/command.hpp"

namespace allot::cli {
namespace {

/// A word that the shell may offer.
struct Offer {
  std::string word;
  std::string help;
  std::string value;  ///< For an option, what stands for its value.
};

/// What may follow some words of a command's name.
struct Context {
  std::vector<Offer> commands;
  std::vector<Offer> flags;
};

/// By the words typed so far, each followed by a space. "policy apply " comes before "policy ", and "" last.
using Contexts = std::map<std::string, Context, std::greater<>>;

Contexts contexts_of(const std::vector<Command>& commands) {
  Contexts contexts{{"",
                     {.flags = {{"--help", "List the commands"},
                                {"--help-all", "List the commands, each with its summary"},
                                {"--version", "Show the version"}}}}};
  for (const Command& command : commands) {
    if (command.hidden) continue;
    const std::size_t space = command.name.find(' ');
    const std::string first = command.first_word();
    const bool in_family = space != std::string::npos;
    if (!contexts.contains(first + ' ')) {
      contexts[""].commands.push_back({first, in_family ? std::string{command.family_summary} : command.summary});
    }
    if (in_family) contexts[first + ' '].commands.push_back({command.name.substr(space + 1), command.summary});
    std::vector<Offer>& flags = contexts[command.name + ' '].flags;
    for (const Option& option : command.options) flags.push_back({"--" + option.name, option.help, option.value});
    for (const Flag& flag : command.flags) flags.push_back({"--" + flag.name, flag.help});
    flags.push_back({"--help", "Show this command's help"});
  }
  return contexts;
}

/// In single quotes, in a way that all three shells read alike.
std::string quote(const std::string& text) {
  return '\'' + absl::StrReplaceAll(text, {{"'", R"('\'')"}, {"\\", R"('\\')"}}) + '\'';
}

std::string list(const std::vector<Offer>& offers, bool with_help) {
  std::vector<std::string> words;
  words.reserve(offers.size());
  for (const Offer& offer : offers) words.push_back(with_help ? quote(offer.word + ':' + offer.help) : offer.word);
  return fmt::format("{}", fmt::join(words, " "));
}

/// The branches of a `case` on the words typed, for bash and zsh.
std::string branches(const Contexts& contexts, bool with_help) {
  std::string text;
  for (const auto& [typed, context] : contexts) {
    text += fmt::format("    {}*) names=({}) flags=({}) ;;\n", quote(typed), list(context.commands, with_help),
                        list(context.flags, with_help));
  }
  return text;
}

std::string bash_script(const Contexts& contexts) {
  return R"(_allot() {
  local names=() flags=()
  case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
    *' -- '*) ;;
)" + branches(contexts, false) +
         R"(  esac
  [[ ${COMP_WORDS[COMP_CWORD]} != -* ]] || names=("${flags[@]}")
  mapfile -t COMPREPLY < <(compgen -W "${names[*]}" -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -o default -F _allot allot
)";
}

std::string zsh_script(const Contexts& contexts) {
  return R"(#compdef allot
_allot() {
  local -a names flags
  case "${words[2,CURRENT-1]} " in
    *' -- '*) ;;
)" + branches(contexts, true) +
         R"(  esac
  [[ $PREFIX != -* ]] || names=("${flags[@]}")
  if (($#names)); then _describe allot names; else _files; fi
}
if [[ $funcstack[1] == _allot ]]; then _allot; else compdef _allot allot; fi
)";
}

std::string fish_script(const Contexts& contexts) {
  std::string text = R"(function __allot_typed
  set -l words (commandline -opc)
  not contains -- -- $words; and string match -q -- $argv[1] "$words "
end
)";
  for (const auto& [typed, context] : contexts) {
    const auto add = [&, pattern = "'*allot " + typed](bool at_once, const std::string& words, const Offer& offer) {
      text += fmt::format("complete -c allot -n \"__allot_typed {}{}'\" {} -d {}\n", pattern, at_once ? "" : "*", words,
                          quote(offer.help));
    };
    for (const Offer& command : context.commands) add(true, "-f -a " + command.word, command);
    for (const Offer& flag : context.flags) {
      const char* value = flag.value == "FILE" || flag.value == "DIR" ? " -r" : " -x";
      add(typed.empty(), "-l " + flag.word.substr(2) + (flag.value.empty() ? "" : value), flag);
    }
  }
  return text;
}

int complete(const Arguments& arguments) {
  constexpr auto shells = std::to_array<std::string_view>({"bash", "zsh", "fish"});
  constexpr std::array scripts{bash_script, zsh_script, fish_script};
  const auto shell = arguments.parsed("SHELL", [&](std::string_view text) { return parse_one_of(text, shells); });
  fmt::print("{}", scripts.at(shell.value())(contexts_of(all_commands())));
  return 0;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a script that completes allot's commands and flags",
          .positionals = {{"SHELL", "bash, zsh or fish"}},
          .details =
              "Add one line to the shell's start-up file:\n"
              "  bash  source <(allot completion bash)\n"
              "  zsh   source <(allot completion zsh)     after compinit\n"
              "  fish  allot completion fish | source",
          .run = complete};
}

}  // namespace allot::cli
