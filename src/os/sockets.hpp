// Listens at Unix sockets, connects to them, and tells who has connected to one.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include <sys/types.h>

#include "os/descriptor.hpp"

namespace allot::os {

/// A name for a Unix socket's path that fits in an address, however deep the path is. It holds while this lives.
class SocketName {
 public:
  explicit SocketName(const std::filesystem::path& path);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Descriptor folder_;
  std::string text_;
};

/// A listening socket that anyone may connect to who can reach its folder. It replaces what has the path.
Descriptor listen_at(const std::filesystem::path& path);
bool is_listened_at(const std::filesystem::path& path);

/// Closed if nobody listens, and `errno` says why. Each read and write then waits for at most `patience`.
Descriptor connect_to(const std::filesystem::path& path, std::chrono::milliseconds patience);

/// Who connected, on the kernel's word.
std::optional<uid_t> user_at_other_end(int socket);

}  // namespace allot::os
