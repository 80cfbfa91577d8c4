#include "store/encoding.hpp"

#include <algorithm>
#include <concepts>
#include <type_traits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

#include "store/database.hpp"
#include "store/members.hpp"

// Every start of a job is written and read several times, so no tree is built on the way out, and a flat one on the
// way in.

namespace allot::store {
namespace {

template <typename T>
concept Counted = requires(T value) { value.count(); };
template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Map = requires { typename T::mapped_type; };

using Days = decltype(Window::days);

void write_text(std::string& out, std::string_view text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    out.append(1, '"').append(text).push_back('"');
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

/// Replaces the comma after the last item, if there is one.
void close(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

/// Such a member is left out. Text is not, since its default need not be empty.
template <typename T>
bool is_absent(const T& value) {
  if constexpr (Optional<T>) {
    return !value.has_value();
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    return value.empty();
  } else {
    return false;
  }
}

template <typename T>
void write(std::string& out, const T& value);

void write_member(std::string& out, std::string_view key, const auto& value) {
  write_text(out, key);
  out += ':';
  write(out, value);
  out += ',';
}

template <typename T>
void write(std::string& out, const T& value) {
  if constexpr (Named<T>) {
    write_text(out, name_of(value));
  } else if constexpr (std::same_as<T, std::string>) {
    write_text(out, value);
  } else if constexpr (std::same_as<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    out += fmt::format_int{static_cast<std::int64_t>(value)}.c_str();
  } else if constexpr (std::same_as<T, Time>) {
    write(out, value.time_since_epoch());
  } else if constexpr (std::same_as<T, Days>) {
    write(out, value.to_ulong());
  } else if constexpr (Counted<T>) {
    write(out, value.count());
  } else if constexpr (Optional<T>) {
    write(out, value.value());
  } else if constexpr (Map<T>) {
    out += '{';
    for (const auto& [key, item] : value) write_member(out, key, item);
    close(out, '}');
  } else if constexpr (std::ranges::range<T>) {
    out += '[';
    for (const auto& item : value) {
      write(out, item);
      out += ',';
    }
    close(out, ']');
  } else {
    out += '{';
    members(value, [&](std::string_view key, const auto& member) {
      if (!is_absent(member)) write_member(out, key, member);
    });
    close(out, '}');
  }
}

template <typename T>
void read(simdjson::dom::element json, T& value) {
  if constexpr (Named<T>) {
    value = stored_as<T>(std::string{json.get_string().value()});
  } else if constexpr (std::same_as<T, std::string>) {
    value = json.get_string().value();
  } else if constexpr (std::same_as<T, bool>) {
    value = json.get_bool().value();
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    value = static_cast<T>(json.get_int64().value());
  } else if constexpr (std::same_as<T, Time>) {
    value = Time{Duration{json.get_int64().value()}};
  } else if constexpr (Counted<T>) {
    value = T(json.get_int64().value());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) read(json, value.emplace(typename T::value_type{}));
  } else if constexpr (Map<T>) {
    for (const auto [key, item] : simdjson::dom::object{json}) read(item, value[std::string{key}]);
  } else if constexpr (std::ranges::range<T>) {
    for (const simdjson::dom::element item : simdjson::dom::array{json}) read(item, value.emplace_back());
  } else {
    const simdjson::dom::object object{json};
    members(value, [&](std::string_view key, auto& member) {
      if (simdjson::dom::element found; object[key].get(found) == simdjson::SUCCESS) read(found, member);
    });
  }
}

}  // namespace

template <typename T>
std::string encode(const T& value) {
  std::string text;
  write(text, value);
  return text;
}

template <typename T>
T decode(const std::string& text) {
  thread_local simdjson::dom::parser parser;
  T value{};
  try {
    read(parser.parse(text).value(), value);
  } catch (const simdjson::simdjson_error& error) {
    throw DamageError{fmt::format("a stored value is damaged ({}); 'allot doctor' says what to do", error.what())};
  }
  return value;
}

template std::string encode(const JobRecord&);
template std::string encode(const JobCommand&);
template std::string encode(const Run&);
template std::string encode(const std::vector<Claim>&);
template std::string encode(const std::vector<Earmark>&);
template std::string encode(const Orders&);
template std::string encode(const std::vector<Node>&);
template std::string encode(const Exception&);
template std::string encode(const Time&);
template JobRecord decode(const std::string&);
template JobCommand decode(const std::string&);
template Run decode(const std::string&);
template std::vector<Claim> decode(const std::string&);
template std::vector<Earmark> decode(const std::string&);
template Orders decode(const std::string&);
template std::vector<Node> decode(const std::string&);
template Exception decode(const std::string&);
template Time decode(const std::string&);

}  // namespace allot::store
