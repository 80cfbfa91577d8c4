#include "cli/framework/parser.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"

namespace allot::cli {
namespace {

using Words = std::span<const std::string>;

std::string spellings(const std::string& name, char letter) {
  return letter == 0 ? "--" + name : fmt::format("-{},--{}", letter, name);
}

/// What is missing, doubled or unknown is judged afterwards, so that the message has the fix.
void declare_flags(const Command& command, CLI::App& app) {
  app.prefix_command(false);
  app.allow_extras();
  for (const Option& option : command.options) {
    CLI::Option* added = app.add_option(spellings(option.name, option.letter));
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (!option.if_bare.empty()) added->expected(0, 1)->default_str(option.if_bare);
  }
  for (const Flag& flag : command.flags) app.add_flag(spellings(flag.name, flag.letter))->disable_flag_override();
}

/// The subcommand for the command's last word. It makes the one for the first word too, if there is none yet.
CLI::App& add_subcommand(CLI::App& program, const Command& command) {
  const std::string first = command.first_word();
  const std::vector<CLI::App*> known = program.get_subcommands([&](CLI::App* app) { return app->get_name() == first; });
  CLI::App* app = known.empty() ? program.add_subcommand(first, std::string{command.family_summary}) : known.front();
  app->group(command.hidden ? "" : std::string{command.group.title});
  if (first != command.name) app = app->add_subcommand(command.name.substr(first.size() + 1))->group("Commands");
  return *app->description(command.summary);
}

std::vector<std::string> visible_names(const CLI::App& parent) {
  std::vector<std::string> names;
  for (const CLI::App* app : parent.get_subcommands({})) {
    if (!app->get_group().empty()) names.push_back(app->get_name());
  }
  return names;
}

std::string subcommand_rows(const CLI::App& app) {
  CLI::Formatter layout;
  layout.column_width(16);
  return layout.make_subcommands(&app, CLI::AppFormatMode::Normal);
}

std::string program_help(CLI::App& program, std::span<const Command> commands, bool in_full) {
  constexpr std::size_t line_width = 80;
  std::string names_only;
  std::string_view title;
  for (const Command& command : commands) {
    if (in_full || command.group.is_for_everyone) continue;
    CLI::App* app = program.get_subcommand(command.first_word());
    if (app->get_group().empty()) continue;
    app->group("");
    if (title != command.group.title) names_only += fmt::format("\n\n{}:\n", command.group.title);
    title = command.group.title;
    if (names_only.size() - names_only.rfind('\n') + app->get_name().size() >= line_width) names_only += '\n';
    names_only += "  " + app->get_name();
  }
  return fmt::format(
      "allot shares a GPU cluster by a written policy.\n\nusage: allot COMMAND [FLAGS]\n{}{}\n\n"
      "'allot COMMAND --help' explains a command, 'allot --help-all' sums up each one,\n"
      "and 'allot --version' gives the version.\n",
      std::string{absl::StripTrailingAsciiWhitespace(subcommand_rows(program))}, names_only);
}

std::string family_help(const CLI::App& app) {
  return fmt::format("{}.\n\nusage: allot {} COMMAND [FLAGS]\n{}", app.get_description(), app.get_name(),
                     subcommand_rows(app));
}

/// Of CLI11's own page only the rows are taken, since its newer versions reflow the examples in `details`.
std::string command_help(const Command& command, CLI::App& app) {
  std::vector<const CLI::Option*> arguments;
  const auto add_argument = [&](const std::string& name, const std::string& help) {
    arguments.push_back(app.add_option(name)->description(help));
  };
  for (const Positional& positional : command.positionals) add_argument(positional.name, positional.help);
  if (command.trailing) add_argument("COMMAND", command.trailing->help);

  std::vector<const CLI::Option*> flags;
  const auto add_flag = [&](const std::string& name, const std::string& value, const std::string& help) {
    flags.push_back(app.get_option("--" + name)->option_text(value)->description(help));
  };
  for (const Option& option : command.options) add_flag(option.name, option.placeholder(), option.help);
  for (const Flag& flag : command.flags) add_flag(flag.name, "", flag.help);
  add_flag("help", "", "Show this help");

  CLI::Formatter layout;
  layout.column_width(32);
  std::string text = fmt::format("{}.\n\nusage: {}\n", command.summary, command.usage());
  if (!arguments.empty()) text += layout.make_group("Arguments", /*is_positional=*/true, arguments);
  text += layout.make_group("Flags", /*is_positional=*/false, flags) + subcommand_rows(app);
  if (!command.details.empty()) text += '\n' + command.details + (command.details.ends_with('\n') ? "" : "\n");
  return text;
}

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h" || word == "help"; }

bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word.front() == '-' && !absl::ascii_isdigit(word[1]);
}

bool is_bool(std::string_view word) {
  try {
    parse_bool(word);
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

/// `parent` is the program, or a first word such as "policy".
[[noreturn]] void refuse_command(const CLI::App& parent, const std::string& word) {
  const bool is_program = parent.get_parent() == nullptr;
  const bool is_flag = is_program && word.starts_with('-');
  const auto known = is_flag ? std::vector<std::string>{"--help", "--help-all", "--version"} : visible_names(parent);
  throw BadInput{fmt::format("unknown {} {}{}; {}", is_flag ? "flag" : "command", in_quotes(word),
                             is_program ? "" : " for allot " + parent.get_name(), suggest(word, known))};
}

[[noreturn]] void refuse_flag(const Command& command, std::string_view word) {
  std::vector<std::string> known{"--help"};
  for (const Option& option : command.options) known.push_back("--" + option.name);
  for (const Flag& flag : command.flags) known.push_back("--" + flag.name);
  const std::string_view name = word.substr(0, word.find('='));
  throw BadInput{fmt::format("unknown flag {} for allot {}; {}", in_quotes(name), command.name, suggest(name, known))};
}

[[noreturn]] void refuse_usage(const Command& command, std::string_view problem) {
  throw BadInput{fmt::format("{}\nusage: {}", problem, command.usage())};
}

[[noreturn]] void refuse_extra(const Command& command, std::string_view word) {
  refuse_usage(command, fmt::format("unexpected {}{}", in_quotes(word),
                                    command.trailing ? "; put -- before the command to run" : ""));
}

/// The words that no flag took. The first one too many ends the search, since the flags after it may be a job's own.
/// CLI11's own positionals would split a word such as "[a,b]".
void read_positionals(const Command& command, const std::vector<std::string>& words, std::size_t before_dashes,
                      Arguments::Values& values) {
  for (const Positional& positional : command.positionals) values[positional.name];
  auto next = command.positionals.begin();
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i < before_dashes && looks_like_flag(words[i])) refuse_flag(command, words[i]);
    if (next == command.positionals.end()) refuse_extra(command, words[i]);
    values[next->name].push_back(words[i]);
    if (!next->repeats) ++next;
  }
}

/// Without a `--`, the word after an option that may stand bare is more likely the start of a command.
void check_bare_options(const Command& command, const Arguments::Values& values, Words words) {
  for (const Option& option : command.options) {
    if (option.if_bare.empty()) continue;
    for (const std::string& value : values.at(option.name)) {
      if (!is_bool(value) && std::ranges::count(words, value) > 0) refuse_extra(command, value);
    }
  }
}

/// CLI11 would take the next flag for the value.
void check_values_follow(const Command& command, Words words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with("--") || (i + 1 < words.size() && !words[i + 1].starts_with("--"))) continue;
    const auto option = std::ranges::find(command.options, words[i].substr(2), &Option::name);
    if (option == command.options.end() || !option->if_bare.empty()) continue;
    refuse_usage(command, fmt::format("--{} needs a value, {}", option->name, option->value));
  }
}

void check_counts(const Command& command, const Arguments& arguments) {
  for (const Option& option : command.options) {
    const std::vector<std::string>& given = arguments.all(option.name);
    if (given.size() > 1 && !option.repeats) Arguments::refuse(option.name, "given twice; keep one");
    if (given.empty() && option.required) refuse_usage(command, fmt::format("--{} is missing", option.name));
  }
  for (const Positional& positional : command.positionals) {
    if (positional.required && !arguments.has(positional.name)) refuse_usage(command, positional.name + " is missing");
  }
  if (command.trailing && command.trailing->required && arguments.trailing().empty()) {
    refuse_usage(command, "the command to run is missing; put it after --");
  }
}

Arguments arguments_of(const Command& command, const CLI::App& app, Words words) {
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> after_dashes{dashes == words.end() ? dashes : dashes + 1, words.end()};
  Arguments::Values values;
  for (const Option& option : command.options) values[option.name] = app.get_option("--" + option.name)->results();
  for (const Flag& flag : command.flags) values[flag.name] = app.get_option("--" + flag.name)->results();
  if (dashes == words.end()) check_bare_options(command, values, words);
  std::vector<std::string> rest = app.remaining();
  const std::size_t before_dashes = rest.size();
  if (!command.trailing) std::ranges::move(std::exchange(after_dashes, {}), std::back_inserter(rest));
  read_positionals(command, rest, before_dashes, values);
  Arguments arguments{std::move(values), std::move(after_dashes)};
  check_counts(command, arguments);
  return arguments;
}

/// Declares only what the words can reach, so that the program starts quickly. A parse sets `chosen`.
void declare_commands(CLI::App& program, std::span<const Command> commands, Words words, const Command*& chosen) {
  program.prefix_command()->require_subcommand(0, 1);
  const auto is_named = [&](const Command& command) { return !words.empty() && command.first_word() == words[0]; };
  const bool names_one = std::ranges::any_of(commands, is_named);
  for (const Command& command : commands) {
    if (names_one && !is_named(command)) continue;
    CLI::App& app = add_subcommand(program, command);
    app.preparse_callback([&command, &app, &chosen, words](std::size_t words_left) {
      // A flag before the name would be lost.
      if (fmt::to_string(fmt::join(words.first(words.size() - words_left), " ")) != command.name) {
        refuse_usage(command, fmt::format("{} must come first", in_quotes(command.name)));
      }
      chosen = &command;
      check_values_follow(command, words);
      declare_flags(command, app);
    });
  }
}

}  // namespace

std::variant<CommandCall, HelpText> parse_command_line(std::span<const Command> commands, Words words) {
  std::vector<std::string> own{words.begin(), std::ranges::find(words, "--")};
  if (!own.empty() && asks_for_help(own.front())) {
    std::erase_if(own, asks_for_help);
    own.emplace_back("--help");
  }
  CLI::App program;
  const Command* command = nullptr;
  declare_commands(program, commands, own, command);
  program.set_help_all_flag("--help-all");
  program.set_version_flag("--version", "allot " ALLOT_VERSION);
  bool wants_help = false;
  try {
    program.parse(std::vector<std::string>{own.rbegin(), own.rend()});
  } catch (const CLI::CallForVersion& version) {
    return HelpText{fmt::format("{}\n", version.what())};
  } catch (const CLI::CallForAllHelp&) {
    return HelpText{program_help(program, commands, /*in_full=*/true)};
  } catch (const CLI::CallForHelp&) {
    wants_help = true;
  } catch (const CLI::ParseError& error) {
    if (command != nullptr) refuse_usage(*command, error.what());
    throw BadInput{error.what()};
  }

  CLI::App* app = &program;
  for (; !app->get_subcommands().empty(); app = app->get_subcommands().front()) {
    if (app->remaining_size() > 0) refuse_command(*app, app->remaining().front());
  }
  if (command != nullptr) {
    if (wants_help) return HelpText{command_help(*command, *app)};
    return CommandCall{command, arguments_of(*command, *app, words)};
  }
  if (app->remaining_size() > 0) {
    if (!asks_for_help(app->remaining().front())) refuse_command(*app, app->remaining().front());
    wants_help = true;
  }
  return HelpText{app == &program ? program_help(program, commands, /*in_full=*/false) : family_help(*app), wants_help};
}

}  // namespace allot::cli
