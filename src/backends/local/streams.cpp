#include "backends/local/streams.hpp"

#include <array>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace allot::local {
namespace {

using os::Descriptor;

/// After this, they are taken to have detached.
constexpr Duration patience_with_reader = std::chrono::seconds{30};

}  // namespace

Streams::Streams(const RunFolder& folder, Input input, RunLog& log) : folder_{folder}, kind_{input}, log_{log} {
  if (input != Input::none) keyboard_ = Descriptor::open(folder.input(), O_RDWR | O_NONBLOCK);
  if (input == Input::terminal) {
    open_terminal();
  } else {
    open_pipes();
  }
}

void Streams::open_terminal() {
  output_ = Descriptor::open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  input_ = Descriptor{::fcntl(output_.get(), F_DUPFD_CLOEXEC, 0)};
  std::array<char, 64> name{};
  if (!input_.is_open() || ::unlockpt(output_.get()) != 0 ||
      ::ptsname_r(output_.get(), name.data(), name.size()) != 0) {
    os::throw_errno("open a terminal");
  }
  commands_input_ = Descriptor::open(name.data(), O_RDWR | O_NOCTTY);
  commands_output_ = Descriptor::open(name.data(), O_RDWR | O_NOCTTY);
  ::fchmod(commands_output_.get(), S_IRUSR | S_IWUSR);  // Or else others could `write` to it.
  resize(folder_.terminal_size().value_or(TerminalSize{}));
}

void Streams::open_pipes() {
  os::Pipe output = os::open_pipe();
  output_ = std::move(output.reader);
  commands_output_ = std::move(output.writer);
  ::fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  if (kind_ == Input::none) {
    commands_input_ = Descriptor::open("/dev/null", O_RDONLY);
    return;
  }
  os::Pipe input = os::open_pipe();
  commands_input_ = std::move(input.reader);
  input_ = std::move(input.writer);
  ::fcntl(input_.get(), F_SETFL, O_NONBLOCK);
}

void Streams::give_to(uid_t user) const {
  const auto give = [&](const Descriptor& end) {
    if (::fchown(end.get(), user, static_cast<gid_t>(-1)) != 0) os::throw_errno("give the job its streams");
  };
  give(commands_output_);
  if (kind_ == Input::pipe) give(commands_input_);
}

void Streams::become_standard() const {
  ::dup2(commands_input_.get(), STDIN_FILENO);
  ::dup2(commands_output_.get(), STDOUT_FILENO);
  ::dup2(commands_output_.get(), STDERR_FILENO);
  if (kind_ == Input::terminal) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

std::vector<pollfd> Streams::watched() const {
  return {
      {.fd = waits_for_reader_ ? -1 : output_.get(), .events = POLLIN},
      typed_.empty() ? pollfd{.fd = keyboard_.get(), .events = POLLIN} : pollfd{.fd = input_.get(), .events = POLLOUT}};
}

void Streams::relay(bool may_wait) {
  pass_input();
  if (!waits_for_reader_ && !pass_output()) return;
  const auto reader = may_wait && kind_ != Input::none ? folder_.reader(patience_with_reader) : std::nullopt;
  waits_for_reader_ = reader && log_.could_outrun(*reader);
}

void Streams::drain() {
  // More than a pipe or a terminal holds. Its user can write to it from outside the run, and so must not be waited for.
  constexpr int most_reads = 256;
  for (int reads = 0; reads < most_reads && pass_output();) ++reads;
}

void Streams::end_input() {
  input_has_ended_ = kind_ == Input::pipe;
  pass_input();
}

void Streams::pass_input() {
  if (!typed_.empty()) typed_.erase(0, input_.write_some(typed_));
  if (!typed_.empty() || !keyboard_.is_open()) return;
  typed_ = keyboard_.read_some();
  if (typed_.empty() && input_has_ended_) input_.close();
  if (!input_.is_open()) typed_.clear();
}

bool Streams::pass_output() {
  const std::string output = output_.read_some();
  log_.write(output);
  return !output.empty();
}

void Streams::resize(TerminalSize size) const {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ::ioctl(output_.get(), TIOCSWINSZ, &window);
}

}  // namespace allot::local
