#include <gmock/gmock.h>

#include "server/office.hpp"

namespace allot::server {
namespace {

TEST(AQuery, HasAPlusForASpaceAndAPathDoesNot) {
  Office office{"teams: {my team: {}, my+team: {}}"};
  office.submit({{"team", "my team"}, {"gpus", 1}});
  office.submit({{"team", "my+team"}, {"gpus", 1}});
  EXPECT_EQ(office.get("/jobs?team=my+team")["jobs"][0]["id"], 1);
  EXPECT_EQ(office.get("/jobs?team=my%2Bteam")["jobs"][0]["id"], 2);
  EXPECT_THAT(http::parse_target("/a+b").segments, testing::ElementsAre("a+b"));
}

}  // namespace
}  // namespace allot::server
