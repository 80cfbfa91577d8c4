// Tells from the files in a job's checkpoint folder when it has saved. A save that is missed keeps a run protected, and
// one that is imagined gets work destroyed, so what is in doubt does not count. docs/guides/save-work.md has the rules.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "backends/backend.hpp"
#include "backends/checkpoint_names.hpp"

namespace allot {

/// It polls, since a network file system gives no notice of changes. It reads with the calling thread's rights, and
/// blocks for as long as the file system does. Only on this machine can it see that a file is still open.
class CheckpointFolder {
 public:
  /// For a run that starts at `start`. The smaller its `max_loss`, the sooner a save must be believed to be of use.
  CheckpointFolder(std::filesystem::path folder, Duration max_loss, Time start);

  void look(Time now);
  /// Once the run's processes have exited of their own accord, so that there is nothing more to wait for.
  void look_last(Time now);

  [[nodiscard]] const SaveReport& report() const { return report_; }
  [[nodiscard]] Duration between_looks() const;

 private:
  struct Stamp {
    std::uint64_t inode = 0;
    std::int64_t size = 0;
    std::chrono::sys_time<std::chrono::nanoseconds> modified;

    friend auto operator<=>(const Stamp&, const Stamp&) = default;
  };
  using Stamps = std::map<std::filesystem::path, Stamp>;

  struct File {
    Stamp stamp;
    FileRole role = FileRole::checkpoint;
    std::string tail;     ///< Its last bytes, by which an append is told from a rewrite.
    bool is_new = false;  ///< It belongs to a save that has not been counted.
    bool is_open = false;
    bool was_closed = false;
    Time began;
    Time changed;

    [[nodiscard]] bool holds_work() const { return role == FileRole::checkpoint && stamp.size > 0; }
  };

  [[nodiscard]] Stamps scan() const;
  [[nodiscard]] File after_change(const std::filesystem::path& name, const Stamp& stamp,
                                  const std::set<std::filesystem::path>& open, Time now) const;
  void take_in(const Stamps& stamps, Time now);
  [[nodiscard]] bool is_stray(const File& file, Time now) const;
  void count_if_quiet(Time now, Duration quiet);
  void count_superseded(Time now);

  std::filesystem::path folder_;
  Duration max_loss_;
  Duration quiet_;  ///< How long nothing must change for a save to be over.
  Time start_;
  Time last_look_;
  std::map<std::filesystem::path, File> files_;
  std::map<std::string, std::deque<Time>> series_;  ///< When the files of each were closed, since the last quiet.
  SaveReport report_;
};

}  // namespace allot
