#include "server/api/fields.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "server/http/request_json.hpp"

namespace allot::server {
namespace {

using Value = nlohmann::json;

std::string as_text(std::string_view key, const Value& value) {
  if (value.is_structured() || value.is_null()) {
    Fields::refuse(key, fmt::format("expected text or a number, not {}", value.type_name()));
  }
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  if (text.find('\0') != std::string::npos) Fields::refuse(key, "text cannot hold a zero byte");
  return text;
}

}  // namespace

Fields::Fields(Value object, const std::vector<std::string_view>& known) : object_(std::move(object)) {
  if (!object_.is_object()) throw BadInput{"the request's body must be a JSON object"};
  for (const auto& entry : object_.items()) {
    if (std::ranges::count(known, entry.key()) > 0) continue;
    throw BadInput{fmt::format("unknown key {}; {}", in_quotes(entry.key()),
                               suggest(entry.key().substr(0, max_name_length), known))};
  }
}

Fields Fields::of_body(const std::string& body, const std::vector<std::string_view>& known) {
  return {body.empty() ? Value::object() : parse_request_json(body), known};
}

Fields Fields::of_query(const std::map<std::string, std::string>& query, const std::vector<std::string_view>& known) {
  return {Value(query), known};
}

void Fields::refuse(std::string_view key, std::string_view problem) {
  throw BadInput{fmt::format("{}: {}", key, problem)};
}

std::string Fields::canonical(std::string_view without) const {
  Value rest = object_;
  rest.erase(std::string{without});
  return rest.dump(-1, ' ', false, Value::error_handler_t::replace);
}

const Value* Fields::find(std::string_view key) const {
  const auto found = object_.find(std::string{key});
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> Fields::text(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr) return std::nullopt;
  return as_text(key, *value);
}

std::string Fields::required(std::string_view key) const {
  std::optional<std::string> value = text(key);
  if (!value) throw BadInput{fmt::format("'{}' is required", key)};
  return std::move(*value);
}

bool Fields::is_set(std::string_view key) const { return parsed(key, parse_bool).value_or(false); }

std::optional<std::int64_t> Fields::integer(std::string_view key, std::int64_t low, std::int64_t high) const {
  return parsed(key, [&](std::string_view value) { return parse_integer(value, low, high); });
}

std::vector<std::string> Fields::list(std::string_view key) const {
  std::vector<std::string> items;
  const Value* value = find(key);
  if (value == nullptr) return items;
  if (!value->is_array()) refuse(key, R"(expected a list, such as ["a", "b"])");
  for (const Value& item : *value) items.push_back(as_text(key, item));
  return items;
}

std::map<std::string, std::string> Fields::map(std::string_view key) const {
  std::map<std::string, std::string> entries;
  const Value* value = find(key);
  if (value == nullptr) return entries;
  if (!value->is_object()) refuse(key, R"(expected an object, such as {"NAME": "value"})");
  for (const auto& entry : value->items()) entries[as_text(key, entry.key())] = as_text(key, entry.value());
  return entries;
}

}  // namespace allot::server
