#include "server/api/openapi.hpp"

#include <absl/strings/ascii.h>
#include <gmock/gmock.h>

#include "server/api_document.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;
using Words = std::vector<std::string>;

Json at(const Json& node) {
  return node.contains("$ref") ? openapi_document().at(Json::json_pointer{node.value("$ref", "").substr(1)}) : node;
}

Words keys_of(const Json& operation) {
  Words keys;
  for (const Json& parameter : operation.value("parameters", Json::array())) {
    if (at(parameter)["in"] == "query") keys.push_back(at(parameter)["name"]);
  }
  const Json body = at(operation.value("/requestBody/content/application~1json/schema"_json_pointer, Json::object()));
  const Json properties = body.value("properties", Json::object());
  for (const auto& [key, schema] : properties.items()) keys.push_back(key);
  return keys;
}

TEST(OpenApi, HasExactlyTheRoutesWithTheirKeysAndRoles) {
  Json paths = ServerHarness{}.get("/openapi.json").at("paths");
  paths.erase("/healthz");
  paths["/api/v1/session"].erase("get");
  for (const Route& route : all_routes()) {
    const std::string path{route.path};
    const std::string method = absl::AsciiStrToLower(std::string{route.method});
    ASSERT_TRUE(paths[path].contains(method)) << method << ' ' << path;
    EXPECT_THAT(keys_of(paths[path][method]), UnorderedElementsAreArray(Words{route.keys.begin(), route.keys.end()}))
        << path;
    EXPECT_EQ(paths[path][method]["x-role"], name_of(route.least)) << path;
    paths[path].erase(method);
    if (paths[path].empty()) paths.erase(path);
  }
  EXPECT_EQ(paths, Json::object());
}

TEST(OpenApi, ListsEveryValueOfTheEnumerations) {
  const Json& schemas = openapi_document().at("components").at("schemas");
  EXPECT_EQ(schemas["JobState"]["enum"], Json(names<JobState>));
  EXPECT_EQ(schemas["Outcome"]["enum"], Json(names<Outcome>));
  EXPECT_EQ(schemas["Role"]["enum"], Json(names<Role>));
  EXPECT_EQ(schemas["EventKind"]["enum"], Json(names<EventKind>));
  EXPECT_EQ(schemas["Reason"]["enum"].size(), std::variant_size_v<Reason> + 1);
}

TEST(OpenApi, AnAnswerThatDepartsFromItIsNoticed) {
  const http::Response answer{.body = R"({"changed": [{"id": 1.5, "state": "asleep", "colour": "red"}]})"};
  EXPECT_THAT(departures_from_document({"POST", "/api/v1/jobs/1/hold"}, answer),
              ElementsAre("answer.changed[].id cannot be 1.5", "answer.changed[].state cannot be \"asleep\"",
                          "answer.changed[].colour is not described", "answer.changed[] lacks label"));
}

}  // namespace
}  // namespace allot::server
