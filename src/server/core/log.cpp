#include "server/core/log.hpp"

#include <memory>

#include <poll.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include "formats/text.hpp"

namespace allot::server {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made{"allot", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    return made;
  }();
  return instance;
}

/// A line is dropped rather than let a reader that has stalled hold up the server's one thread.
void write(spdlog::level::level_enum level, std::string_view text) {
  pollfd stream{.fd = STDERR_FILENO, .events = POLLOUT};
  if (::poll(&stream, 1, 0) > 0) logger().log(level, printable(text));
}

}  // namespace

void log_info(std::string_view text) { write(spdlog::level::info, text); }
void log_error(std::string_view text) { write(spdlog::level::err, text); }

}  // namespace allot::server
