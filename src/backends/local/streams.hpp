#pragma once

#include <string>
#include <vector>

#include <poll.h>

#include "backends/local/run_folder.hpp"
#include "os/descriptor.hpp"

namespace allot::local {

/// A command's standard streams. Its output passes through here to the log, so that the command cannot truncate that.
class Streams {
 public:
  Streams(const RunFolder& folder, const Assignment& assignment);

  /// In the command's process, once it leads a session.
  void become_standard() const;
  /// In the supervisor, once the command has its ends.
  void close_commands_ends();

  /// What to wait for before the next `relay`.
  [[nodiscard]] std::vector<pollfd> watched() const;
  /// Moves what can be moved without blocking. Says whether there was output.
  bool relay();

  void end_input() { input_writer_.close(); }
  void resize(TerminalSize size) const;

 private:
  void open_terminal(const RunFolder& folder);
  void open_pipes(const RunFolder& folder, Input input);

  os::Descriptor log_;
  os::Descriptor commands_input_;
  os::Descriptor commands_output_;
  os::Descriptor output_;        ///< A pipe, or the terminal's master side.
  os::Descriptor input_writer_;  ///< While this is open, the command's input pipe does not end.
  os::Descriptor keyboard_;      ///< Open only with a terminal.
  std::string typed_;            ///< Read from the keyboard, and not yet taken by the terminal.
};

}  // namespace allot::local
