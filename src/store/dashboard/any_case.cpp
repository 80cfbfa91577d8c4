#include "store/dashboard/any_case.hpp"

#include <cwchar>
#include <locale>
#include <memory>

namespace allot::store {
namespace {

using Utf8 = std::codecvt<wchar_t, char, std::mbstate_t>;

/// Empty if the text is not UTF-8.
std::wstring letters_of(std::string_view text, const Utf8& utf8) {
  std::wstring letters(text.size(), L'\0');
  std::mbstate_t state{};
  const char* read = nullptr;
  wchar_t* written = nullptr;
  const auto result =
      utf8.in(state, text.begin(), text.end(), read, letters.data(), std::to_address(letters.end()), written);
  letters.resize(result == Utf8::ok ? written - letters.data() : 0);
  return letters;
}

std::string bytes_of(std::wstring_view letters, const Utf8& utf8) {
  std::string bytes(letters.size() * utf8.max_length(), '\0');
  std::mbstate_t state{};
  const wchar_t* read = nullptr;
  char* written = nullptr;
  utf8.out(state, letters.begin(), letters.end(), read, bytes.data(), std::to_address(bytes.end()), written);
  bytes.resize(written - bytes.data());
  return bytes;
}

}  // namespace

std::string glob_in_any_case(std::string_view text) {
  static const std::locale unicode{"C.UTF-8"};
  const auto& utf8 = std::use_facet<Utf8>(unicode);
  const std::wstring letters = letters_of(text, utf8);
  if (letters.empty()) return "[]";
  std::wstring pattern = L"*";
  for (const wchar_t letter : letters) {
    const wchar_t upper = std::toupper(letter, unicode);
    const wchar_t lower = std::tolower(letter, unicode);
    const bool is_plain = upper == lower && std::wstring_view{L"*?["}.find(letter) == std::wstring_view::npos;
    pattern += is_plain ? std::wstring{letter} : std::wstring{L'[', letter, upper, lower, L']'};
  }
  return bytes_of(pattern + L'*', utf8);
}

}  // namespace allot::store
