#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

TEST(AMisspeltMember, IsNamedWhenThePolicyIsApplied) {
  ServerHarness harness;
  const Json review = harness.ask("PUT", "/policy", {{"text", "teams: {a: {members: [nobody, deamon]}}"}}).body;
  EXPECT_EQ(review["applied"], true);
  EXPECT_THAT(review["warnings"].get<std::vector<std::string>>(),
              testing::ElementsAre(testing::HasSubstr("'deamon', and this machine has no such user")));
}

}  // namespace
}  // namespace allot::server
