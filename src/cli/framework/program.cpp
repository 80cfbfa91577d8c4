#include "cli/framework/program.hpp"

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>
#include <tuple>
#include <variant>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "cli/framework/parser.hpp"

namespace allot::cli {
namespace {

constexpr int failure_status = 1;
constexpr int bad_input_status = 2;

int dispatch(std::span<const Command> commands, std::span<const std::string> words) {
  const std::variant<CommandCall, HelpText> parsed = parse_command_line(commands, words);
  if (const auto* call = std::get_if<CommandCall>(&parsed)) return call->command->run(call->arguments);
  const auto& help = std::get<HelpText>(parsed);
  fmt::print(help.was_asked_for ? stdout : stderr, "{}", help.text);
  return help.was_asked_for ? 0 : bad_input_status;
}

/// A message may quote a user or a server, so only its line breaks reach the terminal as they are.
void report(const char* message) { std::ignore = std::fputs(("allot: " + lines_of(message)).c_str(), stderr); }

}  // namespace

int run_program(std::span<const Command> commands, std::span<const std::string> words) {
  try {
    const int status = dispatch(commands, words);
    if (std::fflush(stdout) != 0) throw std::system_error{errno, std::generic_category(), "cannot write the output"};
    return status;
  } catch (const BadInput& mistake) {
    report(mistake.what());
    return bad_input_status;
  } catch (const std::bad_alloc&) {
    report("there is not enough memory");
    return failure_status;
  } catch (const std::exception& error) {
    report(error.what());
    return failure_status;
  }
}

}  // namespace allot::cli
