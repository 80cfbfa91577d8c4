#include "formats/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>
#include <iconv.h>

#include "model/errors.hpp"
#include "model/source_location.hpp"

namespace allot {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view usual_encodings = "windows-1252, utf-16 or utf-16be";

/// By their first bytes.
constexpr auto other_formats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PK\x03\x04", "a workbook or a zip archive; save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "a workbook; save the sheet as CSV"},
    {"\x1F\x8B", "packed with gzip twice; unpack it once"},
    {"\x28\xB5\x2F\xFD", "packed with zstd; unpack it, or use gzip"},
    {"\xFD\x37zXZ", "packed with xz; unpack it, or use gzip"},
    {"BZh91AY&SY", "packed with bzip2; unpack it, or use gzip"},
});

struct Character {
  char32_t code = 0;
  std::size_t size = 0;  ///< 0 if the bytes are not UTF-8.
};

Character first_character(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(next, next + text.size());
  if (code == utf::illegal || code == utf::incomplete) return {};
  return {code, static_cast<std::size_t>(next - text.data())};
}

/// Whether a terminal would act on it: the C0 and C1 controls, and the marks that reverse the text after them.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool is_plain_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes,
                             [](char byte) { return (byte >= ' ' && byte <= '~') || absl::ascii_isspace(byte); });
}

/// Up to the first zero, or the first byte that is not of a character of Unicode.
std::string_view leading_text(std::string_view bytes) {
  std::size_t size = 0;
  while (size < bytes.size()) {
    const Character next = first_character(bytes.substr(size));
    if (next.code == 0) break;
    size += next.size;
  }
  return bytes.substr(0, size);
}

int line_after(std::string_view text) {
  return 1 + static_cast<int>(std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r')));
}

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

Converter converter_from(const std::string& name) {
  // To iconv, no name is the locale's, and what follows a slash or a comma may tell it to drop bad bytes.
  const bool is_name = !name.empty() && name.find_first_of("/,\0"sv) == std::string::npos;
  iconv_t opened = iconv_open("UTF-8", is_name ? name.c_str() : "unknown");
  if (std::bit_cast<std::intptr_t>(opened) != -1) return {opened, iconv_close};
  throw BadInput{fmt::format("{} is not an encoding known here; name one that 'iconv --list' shows, such as {}",
                             in_quotes(name), usual_encodings)};
}

/// The bytes in UTF-8. They end in a zero at the first one that has no meaning in the encoding.
std::string converted(std::string& bytes, const std::string& encoding) {
  const Converter converter = converter_from(encoding);
  std::string text;
  text.reserve(bytes.size());
  char* in = bytes.data();
  std::size_t in_left = bytes.size();
  for (bool is_done = false; !is_done;) {
    std::array<char, 65536> block{};
    char* out = block.data();
    std::size_t out_left = block.size();
    is_done = in_left == 0;  // A last call without input gives up a letter that was kept back for an accent.
    const bool failed = iconv(converter.get(), is_done ? nullptr : &in, &in_left, &out, &out_left) == SIZE_MAX;
    const bool is_bad = failed && errno != E2BIG;
    text.append(block.data(), out);
    if (is_bad) return std::move(text) + '\0';
  }
  return text;
}

/// An encoding that was meant for another file, or for one stray byte, must not turn "équipe" into "Ã©quipe".
void refuse_to_garble(const std::string& bytes, std::string_view file, std::string_view encoding) {
  if (bytes.find('\0') != std::string_view::npos) return;  // UTF-16 has zeros, and no lines of bytes.
  const std::string_view good = leading_text(bytes);
  if (good == bytes) {
    refuse_at({file}, fmt::format("this file is UTF-8, which {0} would garble; leave out --encoding, or name only the "
                                  "file that needs it, as --encoding FILE={0}",
                                  encoding));
  }
  for (const absl::string_view piece : absl::StrSplit(bytes, absl::ByAnyChar("\r\n"))) {
    const std::string_view line{piece.data(), piece.size()};
    if (std::ranges::all_of(line, absl::ascii_isascii) || leading_text(line) != line) continue;
    refuse_at({file, line_after(good)},
              fmt::format("this line is not UTF-8, but line {} is, which {} would garble; save the whole file as UTF-8",
                          line_after(bytes.substr(0, piece.data() - bytes.data())), encoding));
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const Character next = first_character(text);
    const std::string_view bytes = text.substr(0, std::max<std::size_t>(next.size, 1));
    text.remove_prefix(bytes.size());
    if (next.size > 0 && !is_control(next.code)) {
      safe += bytes;
    } else if (bytes == "\n" || bytes == "\t") {
      safe += bytes == "\n" ? "\\n" : "\\t";
    } else {
      for (const char byte : bytes) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return safe;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 80;
  if (text.size() <= longest) return fmt::format("'{}'", printable(text));
  std::size_t size = 0;
  while (size < longest) size += std::max<std::size_t>(first_character(text.substr(size)).size, 1);
  return fmt::format("'{}...'", printable(text.substr(0, size)));
}

std::string parse_encoding(std::string_view name) {
  converter_from(std::string{name});
  return std::string{name};
}

std::string decode_text(std::string bytes, std::string_view file, const TextEncoding& encoding) {
  for (const auto& [signature, problem] : other_formats) {
    if (bytes.starts_with(signature)) throw BadInput{fmt::format("{}: this is {}", file, problem)};
  }
  if (is_plain_ascii(bytes)) return bytes;
  const std::string name = encoding.name.empty() ? "UTF-8" : encoding.name;
  std::string text = converted(bytes, name);
  const std::string_view good = leading_text(text);
  if (!bytes.starts_with(good)) refuse_to_garble(bytes, file, name);
  if (good.size() < text.size()) {
    const std::string option = fmt::format(", or name its encoding with --encoding NAME, such as {}", usual_encodings);
    refuse_at({file, line_after(good)},
              fmt::format("this is not text in {}; save it as UTF-8{}", name, encoding.name.empty() ? "" : option));
  }
  constexpr auto byte_order_mark = "\xEF\xBB\xBF"sv;
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

}  // namespace allot
