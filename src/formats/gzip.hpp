// Unpacks gzip.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace allot {

/// Tables pack to a twentieth or so, and a file made to exhaust memory to a thousandth.
inline constexpr std::size_t max_gzip_ratio = 200;
/// What any file may unpack to, whatever its ratio.
inline constexpr std::size_t harmless_bytes = std::size_t{16} << 20;

bool is_gzip(std::string_view bytes);

/// All its members in a row. Throws BadInput if it is damaged, or beyond the ratio or `max_bytes`.
std::string gunzip(std::string_view packed, std::string_view file, std::size_t max_bytes);

}  // namespace allot
