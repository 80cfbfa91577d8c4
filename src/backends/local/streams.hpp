// A command's standard streams. All passes through here, so the command never holds a file of the state folder. Its
// ends stay open here too: a pipe or terminal without them would always be ready, and the supervisor would spin.
#pragma once

#include <string>
#include <vector>

#include <poll.h>
#include <sys/types.h>

#include "backends/local/run_folder.hpp"
#include "backends/local/run_log.hpp"
#include "os/descriptor.hpp"

namespace allot::local {

class Streams {
 public:
  Streams(const RunFolder& folder, Input input, RunLog& log);

  /// So that this user, and no other, can open them again by name, as /dev/stdout.
  void give_to(uid_t user) const;
  /// In the command's process, once it leads a session.
  void become_standard() const;

  /// What to wait for before the next `relay`.
  [[nodiscard]] std::vector<pollfd> watched() const;
  /// Moves what can be moved without blocking. Output that `may_wait` does so for an attached reader who is far behind.
  void relay(bool may_wait);
  [[nodiscard]] bool waits_for_reader() const { return waits_for_reader_; }
  /// Logs the last of the output, once the run's processes are gone.
  void drain();

  /// A pipe ends once the command has been given all that was sent.
  void end_input();
  void resize(TerminalSize size) const;

 private:
  void open_terminal();
  void open_pipes();
  void pass_input();
  bool pass_output();

  const RunFolder& folder_;
  Input kind_;
  RunLog& log_;
  os::Descriptor commands_input_;
  os::Descriptor commands_output_;
  os::Descriptor input_;     ///< A pipe, or the terminal's master side.
  os::Descriptor output_;    ///< Likewise.
  os::Descriptor keyboard_;  ///< Where the server puts the input.
  std::string typed_;        ///< Read from the keyboard, and not yet taken by the command.
  bool input_has_ended_ = false;
  bool waits_for_reader_ = false;
};

}  // namespace allot::local
