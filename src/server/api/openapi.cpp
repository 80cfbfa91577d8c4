#include "server/api/openapi.hpp"

#include <array>

#include <yaml-cpp/yaml.h>

namespace allot::server {
namespace {

// docs/openapi.yaml, and then the files in docs/openapi, which add paths and components to it.
constexpr auto sources = std::to_array<const char*>({
#include "openapi.inc"
});

Json as_json(const YAML::Node& node) {
  if (node.IsNull()) return {};
  if (node.IsScalar()) {
    const bool is_quoted = node.Tag() == "!";
    const Json literal = Json::parse(node.Scalar(), nullptr, false);
    return is_quoted || literal.is_discarded() ? Json(node.Scalar()) : literal;
  }
  Json json = node.IsMap() ? Json::object() : Json::array();
  for (const auto& entry : node) {
    if (node.IsMap()) {
      json[entry.first.Scalar()] = as_json(entry.second);
    } else {
      json.push_back(as_json(entry));
    }
  }
  return json;
}

}  // namespace

const Json& openapi_document() {
  static const Json document = [] {
    Json whole = Json::object();
    for (const char* source : sources) whole.update(as_json(YAML::Load(source)), /*merge_objects=*/true);
    return whole;
  }();
  return document;
}

}  // namespace allot::server
