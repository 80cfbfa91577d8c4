// Writes a run's output to its job's log, for all three back ends.
// It never fails: a full disk costs a run its output, not its life.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "model/resources.hpp"

namespace allot::local {

class RunLog {
 public:
  enum class Keeps : std::uint8_t { start_and_end, what_attach_needs };

  explicit RunLog(std::filesystem::path path, Keeps keeps = Keeps::start_and_end);

  /// The command's output. It is dropped while the disk is nearly full, since the database needs what is left.
  void write(std::string_view output);
  /// A line of allot's own. Says whether it could be written.
  bool say(std::string_view words);

  /// Whether more output could cut away what a reader at that offset has yet to read.
  [[nodiscard]] bool could_outrun(std::int64_t offset) const;

 private:
  bool append(std::string_view bytes);

  std::filesystem::path path_;
  Keeps keeps_;
  Bytes most_;  ///< At this size it is cut to a half.
  bool is_mid_line_ = false;
  bool said_it_drops_ = false;
};

}  // namespace allot::local
