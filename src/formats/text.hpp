// Users' text, on its way in from a file and out to a terminal.
#pragma once

#include <string>
#include <string_view>

namespace allot {

/// Users' text made safe for a terminal: control characters and broken UTF-8 become escapes such as `\x1b`.
std::string printable(std::string_view text);

/// For a message: printable, cut short if it is long, and in single quotes.
std::string in_quotes(std::string_view text);

/// What the user says that a file is written in.
struct TextEncoding {
  std::string name;  ///< From `parse_encoding`. Empty where the user has no say, and the file must be UTF-8.
};

/// A name that iconv knows, such as "windows-1252". Throws BadInput for any other.
std::string parse_encoding(std::string_view name);

/// UTF-8 without a byte-order mark. Plain ASCII is itself, whichever encoding is named. Throws BadInput, with the line,
/// if the bytes are not text in that encoding, or if it would garble UTF-8.
std::string decode_text(std::string bytes, std::string_view file, const TextEncoding& encoding = {});

}  // namespace allot
