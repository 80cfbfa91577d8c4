#include "cli/command.hpp"

namespace allot::cli {

// Each is defined in the file of its name.

Command check_command();
Command simulate_command();

Command completion_command();

std::vector<Command> all_commands() {
  return {
      // Without a server.
      check_command(), simulate_command(),

      // The server and its clients.

      // For the shell.
      completion_command(),
  };
}

}  // namespace allot::cli
