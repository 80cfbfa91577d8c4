#include "server/log.hpp"

#include <memory>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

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

}  // namespace

void log_info(std::string_view text) { logger().info(printable(text)); }
void log_error(std::string_view text) { logger().error(printable(text)); }

}  // namespace allot::server
