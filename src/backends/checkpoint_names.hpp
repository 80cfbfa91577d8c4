// What a name says of a file in a checkpoint folder. Paths are relative to that folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace allot {

enum class FileRole : std::uint8_t {
  checkpoint,
  temporary,  ///< It is to be renamed, so its save is not over.
  accessory,  ///< Hidden, or settings. It may belong to a save, and is none by itself.
  record,     ///< A log, a figure or a lock. It says nothing of saves.
};

FileRole role_of(const std::filesystem::path& file);

/// Whether only records lie below it.
bool is_folder_of_records(const std::filesystem::path& folder);

/// The same for a file and for its like in a later save: "step-#/rank-3.pt". The shards of one save differ.
std::string series_of(const std::filesystem::path& file);

}  // namespace allot
