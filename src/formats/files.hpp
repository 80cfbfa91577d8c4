// Reads and writes the files that users name.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "formats/text.hpp"

namespace allot {

inline constexpr std::size_t max_yaml_bytes = std::size_t{16} << 20;
inline constexpr std::size_t max_csv_bytes = std::size_t{1} << 30;

/// How messages name a path: as it is, or "standard input" for "-".
std::string file_name(const std::string& path);

/// A file's text in UTF-8, or standard input's for "-", unpacked if it is gzip. Throws BadInput if it cannot be read or
/// decoded, or is too large.
std::string read_text(const std::string& path, const TextEncoding& encoding = {},
                      std::size_t max_bytes = max_yaml_bytes);

/// Replaces a file with all of `content`, or leaves it as it was. A pipe, a device or "-" is simply written to.
/// A path that cannot be written is BadInput; a full disk is another failure.
void write_file(const std::string& path, std::string_view content);

/// Likewise, but throws BadInput if the file exists.
void write_new_file(const std::string& path, std::string_view content);

}  // namespace allot
