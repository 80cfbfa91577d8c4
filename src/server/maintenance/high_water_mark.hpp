// SQLite takes a missing file for a new database, and a missing or damaged write-ahead log for a shorter one. So the
// state folder has a file of its own, `high-water`, with the last ids that the database has given out.
//
// It is written after the commit has reached the disk, and never synced. A crash can therefore leave it behind the
// database or unreadable, which costs nothing, but never ahead.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "os/descriptor.hpp"
#include "store/ids.hpp"

namespace allot::server {

class HighWater {
 public:
  explicit HighWater(const store::Database& database) : database_{database} {}

  /// Empty if the folder has no such file, or it is not whole.
  static store::LastIds read(const std::filesystem::path& state);

  /// Between transactions, and before their answers are sent.
  void tend();

 private:
  const store::Database& database_;
  os::Descriptor file_;
  store::LastIds written_;
};

/// What the folder's database has lost, as "what is wrong; what to do". It changes nothing.
std::optional<std::string> find_loss(const std::filesystem::path& state);

/// The same, for a caller that does not hold the folder, so that a server may.
std::optional<std::string> find_loss_from_outside(const std::filesystem::path& state);

}  // namespace allot::server
