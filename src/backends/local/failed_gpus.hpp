// The GPUs that have failed since the machine booted. The driver tells an Xid only once, so a file remembers it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace allot::local {

class FailedGpus {
 public:
  /// With no file, they are forgotten with this object.
  explicit FailedGpus(std::filesystem::path file);

  [[nodiscard]] std::optional<std::string> cause(const std::string& gpu) const;
  /// A GPU keeps its first cause, of which the others are mostly effects.
  void add(const std::string& gpu, const std::string& cause);
  void remove(const std::string& gpu);
  /// Does nothing if nothing has changed. After a failure to write, the next call tries again.
  void save();

 private:
  std::filesystem::path file_;
  std::string boot_;
  std::map<std::string, std::string> causes_;
  bool saved_ = true;
};

}  // namespace allot::local
