#include "store/encoding.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <concepts>
#include <stdexcept>
#include <type_traits>

#include <boost/json/src.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "store/database.hpp"
#include "store/stored_fields.hpp"

// Boost.JSON, since a start reads every run that still counts, and nlohmann-json takes several times as long to read.

namespace allot::store {
namespace {

template <typename T>
concept Counted =
    !std::same_as<T, Gpus> && std::constructible_from<T, std::int64_t> && requires(T value) { value.count(); };
template <typename T>
concept Id = std::is_enum_v<T> && !Named<T>;
template <typename T>
concept Record = requires(T value) { members(value, [](std::string_view, auto&) {}); };

/// Such a member is left out. Text is not, since its default need not be empty.
template <typename T>
bool is_absent(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return !value.has_value();
  } else if constexpr (requires { value.empty(); } && !std::convertible_to<T, std::string>) {
    return value.empty();
  } else {
    return false;
  }
}

/// Boost.JSON writes bytes that are not UTF-8, and then refuses to read them. This turns them into U+FFFD.
std::string as_utf8(std::string text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text;
  const std::string quoted = nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return nlohmann::json::parse(quoted).get<std::string>();
}

[[noreturn]] void throw_damaged(std::string_view fault) {
  throw DamageError{fmt::format("a stored value is damaged ({}); 'allot doctor' says what to do", fault)};
}

constexpr std::size_t usual_fields = 16;
constexpr std::size_t usual_tree_bytes = 8192;

}  // namespace
}  // namespace allot::store

// The conversions are in Boost's namespace, since it would not look in allot's for those of the standard's types.
namespace boost::json {

void tag_invoke(value_from_tag, value& json, allot::Time time) { json = time.time_since_epoch().count(); }
void tag_invoke(value_from_tag, value& json, allot::store::Counted auto amount) { json = amount.count(); }
void tag_invoke(value_from_tag, value& json, allot::store::Id auto id) { json = static_cast<std::int64_t>(id); }
void tag_invoke(value_from_tag, value& json, allot::Named auto choice) { json = allot::name_of(choice); }

/// A whole number, as the first release stored it, or else one with two decimals.
void tag_invoke(value_from_tag, value& json, allot::Gpus gpus) {
  if (gpus.is_whole()) {
    json = gpus.count();
  } else {
    json = gpus.amount();
  }
}

void tag_invoke(value_from_tag, value& json, const allot::NamedAmounts& amounts) {
  json = value_from(amounts.all(), json.storage());
}

void tag_invoke(value_from_tag, value& json, const allot::SparseString& text) { json = text.get(); }

template <std::size_t Size>
void tag_invoke(value_from_tag, value& json, std::bitset<Size> bits) {
  json = bits.to_ulong();
}

void tag_invoke(value_from_tag, value& json, const allot::store::Record auto& record) {
  object& fields = json.emplace_object();
  fields.reserve(allot::store::usual_fields);
  allot::store::members(record, [&](std::string_view key, const auto& member) {
    if (!allot::store::is_absent(member)) fields.emplace(key, value_from(member, json.storage()));
  });
}

allot::Time tag_invoke(value_to_tag<allot::Time>, const value& json) {
  return allot::Time{allot::Duration{json.as_int64()}};
}

allot::Gpus tag_invoke(value_to_tag<allot::Gpus>, const value& json) {
  if (!json.is_double()) return allot::Gpus{json.as_int64()};
  return allot::Gpus::of_hundredths(std::llround(json.get_double() * allot::Gpus::parts));
}

allot::NamedAmounts tag_invoke(value_to_tag<allot::NamedAmounts>, const value& json) {
  return allot::NamedAmounts{value_to<allot::NamedAmounts::Map>(json)};
}

allot::SparseString tag_invoke(value_to_tag<allot::SparseString>, const value& json) {
  return value_to<std::string>(json);
}

template <typename T>
allot::SparseVector<T> tag_invoke(value_to_tag<allot::SparseVector<T>>, const value& json) {
  return value_to<std::vector<T>>(json);
}

template <typename T>
  requires allot::store::Counted<T> || allot::store::Id<T>
T tag_invoke(value_to_tag<T>, const value& json) {
  return static_cast<T>(json.as_int64());
}

template <allot::Named T>
T tag_invoke(value_to_tag<T>, const value& json) {
  return allot::store::stored_as<T>(value_to<std::string>(json));
}

template <allot::store::Record T>
T tag_invoke(value_to_tag<T>, const value& json) {
  T record{};
  allot::store::members(record, [&fields = json.as_object()]<typename Member>(std::string_view key, Member& member) {
    if (const value* found = fields.if_contains(key)) member = value_to<Member>(*found);
  });
  return record;
}

}  // namespace boost::json

namespace allot::store {

template <typename T>
std::string encode(const T& value) {
  boost::json::monotonic_resource memory{usual_tree_bytes};
  return as_utf8(serialize(boost::json::value_from(value, &memory)));
}

template <typename T>
T decode(const std::string& text) {
  boost::json::monotonic_resource memory{usual_tree_bytes};
  try {
    return boost::json::value_to<T>(boost::json::parse(text, &memory));
  } catch (const boost::system::system_error& error) {
    throw_damaged(error.code().message());
  } catch (const std::invalid_argument& wrong_type) {
    throw_damaged(wrong_type.what());
  }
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
