#include <algorithm>
#include <cstdio>

#include <unistd.h>

#include "cli/framework/answers.hpp"
#include "formats/text.hpp"
#include "os/descriptor.hpp"

namespace allot::cli {
namespace {

void print_now(const std::string& bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
    os::throw_errno("write the output");
}

/// Another user's output must not drive the reader's terminal.
bool is_unsafe_to_show(Client& client, const std::string& job) {
  return ::isatty(STDOUT_FILENO) != 0 && client.get(job_path(job)).at("user") != client.get("/me").at("user");
}

std::string as_plain_text(const std::string& output) {
  std::string text;
  for (std::size_t from = 0, to = 0; from < output.size(); from = to + 1) {
    to = std::min(output.find_first_of("\n\r\t", from), output.size());
    text += printable(output.substr(from, to - from)) + output.substr(to, 1);
  }
  return text;
}

int logs(const Arguments& arguments) {
  const bool follow = arguments.has("follow");
  Client client;
  if (follow) client.outlast_restarts();
  client::LogReader log{client, arguments.text("ID")};
  const bool escapes = is_unsafe_to_show(client, arguments.text("ID"));
  std::string whole;
  // The first answer comes at once, since only a server that has answered is waited for through a restart.
  for (Duration patience{}; !log.is_done(); patience = std::chrono::seconds{follow ? 30 : 0}) {
    const std::string piece = log.next(patience);
    if (piece.empty() && !follow) break;
    if (arguments.has("json")) {
      whole += piece;
    } else {
      print_now(escapes ? as_plain_text(piece) : piece);
    }
  }
  print_json(arguments, {{"output", whole}});
  return 0;
}

}  // namespace

Command logs_command() {
  return {.name = "logs",
          .summary = "Print a job's output, of all its runs",
          .positionals = {job_positional()},
          .flags = {{"follow", "Go on until the job has ended", 'f'}, json_flag()},
          .run = logs};
}

}  // namespace allot::cli
