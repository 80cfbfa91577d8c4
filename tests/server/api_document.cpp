#include "server/api_document.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "server/api/openapi.hpp"

namespace allot::server {
namespace {

using Faults = std::vector<std::string>;

const Json* resolved(const Json* node) {
  if (!node->contains("$ref")) return node;
  return &openapi_document().at(Json::json_pointer{node->at("$ref").get<std::string>().substr(1)});
}

bool has_type(const Json& value, const Json& type) {
  if (type.is_array()) return std::ranges::any_of(type, [&](const Json& each) { return has_type(value, each); });
  return type == "integer" ? value.is_number_integer() : type == value.type_name();
}

void check(const Json& value, const Json& described, const std::string& place, Faults& faults);

void check_members(const Json& object, const Json& properties, const std::string& place, Faults& faults) {
  for (const auto& [key, member] : object.items()) {
    const std::string inside = std::string{place}.append(".").append(key);
    properties.contains(key) ? check(member, properties.at(key), inside, faults)
                             : faults.push_back(inside + " is not described");
  }
  for (const auto& [key, property] : properties.items()) {
    if (!object.contains(key) && !property.contains("x-sometimes"))
      faults.push_back(std::string{place}.append(" lacks ").append(key));
  }
}

void check(const Json& value, const Json& described, const std::string& place, Faults& faults) {
  const Json& schema = *resolved(&described);
  if (!has_type(value, schema.at("type")) ||
      (schema.contains("enum") && std::ranges::count(schema.at("enum"), value) == 0)) {
    faults.push_back(place + " cannot be " + value.dump());
  } else if (value.is_array()) {
    for (const Json& item : value) check(item, schema.at("items"), place + "[]", faults);
  } else if (value.is_object() && schema.contains("properties")) {
    check_members(value, schema.at("properties"), place, faults);
  }
}

const Json* operation_for(const http::Request& request) {
  const auto fits = [](const std::string& wanted, const std::string& given) {
    return wanted.starts_with('{') || wanted == given;
  };
  const std::string method = absl::AsciiStrToLower(request.method);
  for (const auto& [path, operations] : openapi_document().at("paths").items()) {
    const bool matches =
        std::ranges::equal(http::parse_target(path).segments, http::parse_target(request.target).segments, fits);
    if (matches && operations.contains(method)) return &operations.at(method);
  }
  return nullptr;
}

}  // namespace

Faults departures_from_document(const http::Request& request, const http::Response& response) {
  const bool failed = response.status >= http::Status::bad_request;
  const Json* operation = operation_for(request);
  if (operation == nullptr) return {};  // Another test sees that every route is described.
  const std::string status = failed ? "default" : std::to_string(static_cast<int>(response.status));
  if (!operation->at("responses").contains(status)) return {"status " + status + " is not described"};
  const Json& content = resolved(&operation->at("responses").at(status))->at("content");
  const std::string type = response.content_type.substr(0, response.content_type.find(';'));
  if (!content.contains(type)) return {type + " is not described"};
  Faults faults;
  if (type == "application/json") check(Json::parse(response.body), content.at(type).at("schema"), "answer", faults);
  return faults;
}

}  // namespace allot::server
