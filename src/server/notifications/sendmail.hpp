// A sendmail-compatible program at work on one mail. Nothing here waits for it, and it may outlive this object.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <sys/types.h>

#include "model/time.hpp"
#include "os/descriptor.hpp"

namespace allot::server {

struct Mail {
  std::string to;       ///< One plain address.
  std::string subject;  ///< Holds no text of a user's.
  std::string body;
};

class Sendmail {
 public:
  static constexpr Duration time_limit = std::chrono::minutes{1};

  /// Throws std::system_error if the program cannot be started.
  Sendmail(const std::filesystem::path& program, const Mail& mail, Time now);

  /// Nothing while it runs; then what went wrong, which is empty if nothing did. Kills it at its time limit.
  std::optional<std::string> result(Time now);

 private:
  os::Descriptor output_;
  pid_t id_ = 0;
  Time deadline_;
};

}  // namespace allot::server
