#pragma once

#include <string>
#include <string_view>

namespace allot {

/// Users' text made safe for a terminal: control characters and broken UTF-8 become escapes such as `\x1b`.
std::string printable(std::string_view text);

/// For a message: printable, cut short if it is long, and in single quotes.
std::string in_quotes(std::string_view text);

/// UTF-8 without a byte-order mark, from UTF-8, UTF-16 or Windows-1252. Throws BadInput if the bytes are not text.
std::string decode_text(std::string bytes, std::string_view file);

}  // namespace allot
