// The names of enumerators, as users write them and as they are stored.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace allot {

/// How users spell the values of an enumeration, in the order of its declaration.
template <typename Enum>
inline constexpr std::array<std::string_view, 0> names{};

template <typename Enum>
concept Named = std::is_enum_v<Enum> && !names<Enum>.empty();

template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  return names<Enum>.at(static_cast<std::size_t>(value));
}

template <Named Enum>
constexpr std::optional<Enum> named(std::string_view name) {
  for (std::size_t i = 0; i < names<Enum>.size(); ++i) {
    if (names<Enum>.at(i) == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// The end of a message about an unknown name: "did you mean 'guarantee'?", or a list when none is close.
std::string suggest(std::string_view unknown, std::span<const std::string_view> known);
std::string suggest(std::string_view unknown, std::span<const std::string> known);

}  // namespace allot
