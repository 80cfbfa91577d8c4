// HTTP over a server's Unix socket, with no retries and next to no work of its own.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.hpp"

namespace allot::e2e {

struct Reply {
  int status = 0;
  std::string head;
  std::string body;
};

class Connection {
 public:
  /// To the server that has announced itself in this `ALLOT_RUNTIME_DIR`.
  explicit Connection(const std::filesystem::path& runtime_folder);

  /// `line` is such as "GET /api/v1/jobs". Nothing if the server is gone; the next request then connects again.
  std::optional<Reply> ask(std::string_view line, std::string_view body = {}, std::string_view idempotency_key = {});
  /// Likewise, without waiting for the answer.
  bool send(std::string_view line, std::string_view body = {}, std::string_view idempotency_key = {});

 private:
  bool connect();
  std::optional<Reply> receive();

  std::filesystem::path path_;
  os::Descriptor socket_;
};

}  // namespace allot::e2e
