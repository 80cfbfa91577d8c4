// The folder of `allot serve --state`, held by one server at a time.
#pragma once

#include <filesystem>
#include <string>

#include "os/descriptor.hpp"

namespace allot::server {

class StateFolder {
 public:
  /// Makes it, and the admin token, on the first start. Throws if another server has it, or its database has lost
  /// anything.
  explicit StateFolder(const std::filesystem::path& path);

  /// Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path database() const { return path_ / "allot.db"; }
  [[nodiscard]] std::filesystem::path token_file() const { return path_ / "admin.token"; }
  [[nodiscard]] const std::string& admin_token() const { return admin_token_; }

  /// Writes the file `url`, for scripts.
  void publish(const std::string& url) const;

 private:
  std::filesystem::path path_;
  os::Descriptor lock_;
  std::string admin_token_;
};

}  // namespace allot::server
