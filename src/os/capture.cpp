#include "os/capture.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/descriptor.hpp"
#include "os/process.hpp"
#include "os/spawn.hpp"

namespace allot::os {
namespace {

void read_into(std::string& text, Descriptor& stream, const pollfd& event) {
  if (event.revents == 0) return;
  const std::string bytes = stream.read_some();
  if (bytes.empty()) stream.close();
  text += bytes;
}

}  // namespace

Captured capture(const Invocation& invocation) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + std::min<Duration>(invocation.patience, std::chrono::days{20});
  Pipe output = open_pipe();
  Pipe errors = open_pipe();
  const Descriptor input = file_in_memory(invocation.input);
  const pid_t child = spawn_apart(invocation.arguments.front(), invocation.arguments,
                                  invocation.environment ? *invocation.environment : environment(),
                                  {input.get(), output.writer.get(), errors.writer.get()});
  output.writer.close();
  errors.writer.close();

  Captured captured;
  int status = 0;
  while (true) {
    // A program exits a moment after its streams close, and nothing signals that.
    const bool is_silent = !output.reader.is_open() && !errors.reader.is_open();
    if (is_silent && ::waitpid(child, &status, WNOHANG) != 0) break;
    const Duration left = std::chrono::ceil<Duration>(deadline - steady_clock::now());
    std::array events{pollfd{.fd = output.reader.get(), .events = POLLIN},
                      pollfd{.fd = errors.reader.get(), .events = POLLIN},
                      pollfd{.fd = invocation.interrupt, .events = POLLIN}};
    if (left > Duration{}) ::poll(events.data(), events.size(), is_silent ? 1 : static_cast<int>(left.count()));
    if (left <= Duration{} || events[2].revents != 0) {
      captured.timed_out = true;
      ::kill(-child, SIGKILL);
      TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
      break;
    }
    read_into(captured.output, output.reader, events[0]);
    read_into(captured.errors, errors.reader, events[1]);
  }
  captured.status = exit_status(status);
  return captured;
}

}  // namespace allot::os
