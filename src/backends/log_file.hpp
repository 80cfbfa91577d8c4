// For back ends that keep each job's output in a file of the state folder.
//
// A log that grows too long keeps its start and its end, and between them one line says how much is gone. An offset
// counts all that was ever written, so it stays right for a follower.
#pragma once

#include <filesystem>

#include "backends/backend.hpp"

namespace allot {

/// The only length of a log's start that is kept, other than none.
inline constexpr Bytes log_start_bytes = Bytes{1} << 20;

std::filesystem::path log_file_of(const std::filesystem::path& state, JobId job);
/// A negative offset counts from the end. A file that is not there is empty.
LogPiece read_log_file(const std::filesystem::path& file, std::int64_t offset, std::size_t at_most);
/// The offset after its last byte, or 0 if it cannot be read.
Bytes end_of_log_file(const std::filesystem::path& file);
/// Returns the size of the file. Several processes may write at once.
Bytes append_to_log_file(const std::filesystem::path& file, std::string_view text);
/// Leaves only its start, if that is wanted, and so many bytes of its end.
void cut_log_file(const std::filesystem::path& file, bool keep_start, Bytes end);

}  // namespace allot
