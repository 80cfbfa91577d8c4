// An empty folder that lasts as long as a test.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "model/errors.hpp"

namespace allot {

class ScratchFolder {
 public:
  ScratchFolder() { ensure(mkdtemp(path_.data()) != nullptr, "a temporary folder can be made"); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + '/' + name; }
  [[nodiscard]] auto count_files() const { return std::distance(std::filesystem::directory_iterator{path_}, {}); }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "allot-test-XXXXXX";
};

}  // namespace allot
