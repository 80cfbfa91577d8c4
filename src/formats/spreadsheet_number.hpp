#pragma once

#include <string>
#include <string_view>

namespace allot {

/// A cell such as "1,234.5", "1.234,5" or "1 234,5", as "1234.5". Other text comes back as it is.
/// Throws BadInput for "1,234", and for "1.234" between semicolons, where the comma is likely the decimal mark.
std::string plain_number(std::string_view cell, char separator);

}  // namespace allot
