#include "backends/local/streams.hpp"

#include <array>
#include <cstdlib>
#include <tuple>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace allot::local {

using os::Descriptor;

Streams::Streams(const RunFolder& folder, const Assignment& assignment)
    : log_{Descriptor::open(assignment.log, O_WRONLY | O_CREAT | O_APPEND)} {
  if (assignment.command.input == Input::terminal) {
    open_terminal(folder);
  } else {
    open_pipes(folder, assignment.command.input);
  }
}

void Streams::open_terminal(const RunFolder& folder) {
  output_ = Descriptor::open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  std::array<char, 64> name{};
  if (::unlockpt(output_.get()) != 0 || ::ptsname_r(output_.get(), name.data(), name.size()) != 0) {
    os::throw_errno("open a terminal");
  }
  commands_input_ = Descriptor::open(name.data(), O_RDWR | O_NOCTTY);
  commands_output_ = Descriptor::open(name.data(), O_RDWR | O_NOCTTY);
  keyboard_ = Descriptor::open(folder.input(), O_RDWR | O_NONBLOCK);
  resize(folder.terminal_size().value_or(TerminalSize{}));
}

void Streams::open_pipes(const RunFolder& folder, Input input) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) os::throw_errno("make a pipe");
  output_ = Descriptor{ends[0]};
  commands_output_ = Descriptor{ends[1]};
  ::fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  if (input == Input::pipe) input_writer_ = Descriptor::open(folder.input(), O_RDWR);
  commands_input_ = Descriptor::open(input == Input::pipe ? folder.input() : "/dev/null", O_RDONLY);
}

void Streams::become_standard() const {
  ::dup2(commands_input_.get(), STDIN_FILENO);
  ::dup2(commands_output_.get(), STDOUT_FILENO);
  ::dup2(commands_output_.get(), STDERR_FILENO);
  if (keyboard_.is_open()) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

// The output's end stays open: without a writer it would always be ready, and the supervisor would spin.
void Streams::close_commands_ends() { commands_input_.close(); }

std::vector<pollfd> Streams::watched() const {
  if (!typed_.empty()) return {{.fd = output_.get(), .events = POLLIN | POLLOUT}};
  return {{.fd = output_.get(), .events = POLLIN}, {.fd = keyboard_.get(), .events = POLLIN}};
}

bool Streams::relay() {
  if (typed_.empty() && keyboard_.is_open()) typed_ = keyboard_.read_some();
  if (!typed_.empty()) typed_.erase(0, output_.write_some(typed_));
  const std::string output = output_.read_some();
  std::ignore = log_.write_all(output);  // A full disk costs the run its output, not its life.
  return !output.empty();
}

void Streams::resize(TerminalSize size) const {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ::ioctl(output_.get(), TIOCSWINSZ, &window);
}

}  // namespace allot::local
