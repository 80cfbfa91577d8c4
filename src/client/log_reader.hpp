// Reads a job's output piece by piece.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "client/client.hpp"
#include "model/job.hpp"

namespace allot::client {

/// "/jobs/12".
std::string job_path(std::string_view job);

class LogReader {
 public:
  /// A negative offset counts from the end.
  LogReader(Client& client, std::string job, std::int64_t offset = 0)
      : client_{client}, job_{std::move(job)}, offset_{offset} {}

  /// The next bytes, or none if none come within `patience`.
  std::string next(Duration patience);
  /// Whether the job has ended, and all its output has been read.
  [[nodiscard]] bool is_done() const { return done_; }
  /// Whether the server had cut away some of it.
  [[nodiscard]] bool has_gap() const { return has_gap_; }

 private:
  Client& client_;
  std::string job_;
  std::int64_t offset_;
  bool done_ = false;
  bool has_gap_ = false;
};

}  // namespace allot::client
