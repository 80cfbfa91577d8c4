#include <gmock/gmock.h>

#include "server/office.hpp"

namespace allot::server {
namespace {

TEST(AMisspeltMember, IsNamedWhenThePolicyIsApplied) {
  Office office;
  const Json review = office.ask("PUT", "/policy", {{"text", "teams: {a: {members: [nobody, deamon]}}"}}).body;
  EXPECT_EQ(review["applied"], true);
  EXPECT_THAT(review["warnings"].get<std::vector<std::string>>(),
              testing::ElementsAre(testing::HasSubstr("'deamon', and this machine has no such user")));
}

}  // namespace
}  // namespace allot::server
