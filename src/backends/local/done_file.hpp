// `$ALLOT_DONE` for a run of another user, who cannot enter the state folder: /var/tmp/allot-run-RANDOM/job/done.
// `$ALLOT_SAVED` lies beside it. The outer folder is root's, so the user cannot put a link in the place of the inner
// one, which is theirs alone. Whatever else they leave there is theirs too, like any file in /var/tmp, and root does
// not touch it.
#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include <sys/stat.h>
#include <sys/types.h>

namespace allot::local {

inline constexpr const char* done_name = "done";
inline constexpr const char* saved_name = "saved";

class DoneFile {
 public:
  explicit DoneFile(std::filesystem::path path) : path_{std::move(path)} {}
  /// At a place that nobody can foresee. Nothing is made yet.
  static DoneFile somewhere_new();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void make_folders(uid_t user, gid_t group) const;
  /// Of a file in the inner folder, without following a link. Nothing if it is not there.
  [[nodiscard]] std::optional<struct stat> examine(const char* name) const;
  /// With its folders, if they are then empty.
  void remove() const;

 private:
  std::filesystem::path path_;
};

}  // namespace allot::local
