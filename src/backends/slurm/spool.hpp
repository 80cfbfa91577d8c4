// The folder through which a run of `allot submit` hands over its output and its end. Its node must see it too, so it
// cannot be in the state folder. It is its user's, and is only ever touched with that user's rights.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "backends/backend.hpp"

namespace allot::slurm {

struct Spool {
  std::string user;
  std::filesystem::path folder;

  /// Differs after each change to a file.
  using Touch = std::array<std::int64_t, 3>;

  /// In the first of the places that the user can write to. Nothing is made yet. Throws BadInput if there is none.
  static Spool somewhere(const std::string& user, std::span<const std::filesystem::path> places);

  [[nodiscard]] std::filesystem::path output() const { return folder / "output"; }
  /// What Slurm itself has to say: that the run was out of memory, say.
  [[nodiscard]] std::filesystem::path messages() const { return folder / "messages"; }
  [[nodiscard]] std::filesystem::path done() const { return folder / "done"; }
  [[nodiscard]] std::filesystem::path saved() const { return folder / "saved"; }
  /// The command and its environment.
  [[nodiscard]] std::filesystem::path command() const { return folder / "command"; }

  /// Throws std::system_error.
  void make(std::string_view command_text) const;
  [[nodiscard]] std::int64_t output_size() const;
  /// A piece of one of its files. Empty at the end, and if it cannot be read.
  [[nodiscard]] std::string read(const std::filesystem::path& path, std::int64_t offset = 0) const;
  /// Gives the file system back the room of the output before the offset, if it can.
  void drop_output(std::int64_t offset) const;
  /// Of `saved`, if it is there. Throws std::system_error if that cannot be told.
  [[nodiscard]] std::optional<Touch> last_touch() const;
  /// For the user's other files.
  void with_its_rights(const std::function<void()>& act) const;
  /// As the run's script has recorded it.
  [[nodiscard]] std::optional<RunEnd> end() const;
  void remove() const;
};

}  // namespace allot::slurm
