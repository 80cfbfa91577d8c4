// Searching in any letter case.
#pragma once

#include <string>
#include <string_view>

namespace allot::store {

/// A pattern for SQLite's GLOB that finds the text anywhere, in any case: "*[üÜü]*" for "ü". SQLite's own `lower` and
/// LIKE know only the case of ASCII letters. Bytes that are not UTF-8 give a pattern that no name matches.
std::string glob_in_any_case(std::string_view text);

}  // namespace allot::store
