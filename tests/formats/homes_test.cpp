#include "model/homes.hpp"

#include <gmock/gmock.h>

#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Policy policy_of(std::string_view text) { return parse_policy(text, "p.yaml"); }
std::string refusal_for(std::string_view text) {
  return refusal_of([&] { return policy_of(text); });
}

constexpr std::string_view teams = R"(teams:
  research:
    teams:
      nlp: {accounts: [Language, speech], namespaces: [text]}
      vision: {}
      tools: {}
      text: {}
  product:
    teams: {tools: {}, web: {}}
  web: {}
)";

TEST(Homes, BelongToTheTeamThatListsThemOrHasTheirName) {
  const Policy policy = policy_of(teams);
  EXPECT_EQ(team_of(policy, HomeKind::account, "language"), "research/nlp");
  EXPECT_EQ(team_of(policy, HomeKind::account, "Vision"), "research/vision");
  EXPECT_EQ(team_of(policy, HomeKind::account, "text"), "research/text");
  EXPECT_EQ(team_of(policy, HomeKind::name_space, "text"), "research/nlp");
  EXPECT_EQ(team_of(policy, HomeKind::name_space, "web"), "web");
  EXPECT_EQ(home_of(policy, HomeKind::account, "research/nlp"), "Language");
  EXPECT_EQ(home_of(policy, HomeKind::name_space, "research/vision"), "vision");
  EXPECT_EQ(home_of(policy, HomeKind::name_space, "web"), "web");
}

TEST(Homes, WithoutATeamAreToldWhatToWrite) {
  const auto why = [](HomeKind kind, std::string_view home) {
    return refusal_of([&] { return team_of(policy_of(teams), kind, home); });
  };
  EXPECT_THAT(why(HomeKind::account, "tools"),
              AllOf(HasSubstr("research/tools and product/tools"), HasSubstr("'accounts: [tools]'")));
  EXPECT_THAT(why(HomeKind::account, "research"), HasSubstr("research has teams of its own"));
  EXPECT_THAT(why(HomeKind::name_space, "Vision"), HasSubstr("'namespaces: [Vision]'"));
}

TEST(Homes, AreListedOnceAndByALeaf) {
  EXPECT_THAT(refusal_for("teams:\n  a: {accounts: [x]}\n  b: {accounts: [X]}"),
              HasSubstr("p.yaml:3: teams a and b both list the account X"));
  EXPECT_THAT(refusal_for("teams:\n  a:\n    teams: {b: {}}\n    namespaces: [x]"),
              AllOf(HasSubstr("p.yaml:4:"), HasSubstr("teams without teams of their own")));
  EXPECT_THAT(describe_changes(policy_of("teams: {a: {}}"), policy_of("teams: {a: {accounts: [x], namespaces: [x]}}")),
              ElementsAre("a: accounts [] -> [x]", "a: namespaces [] -> [x]"));
}

TEST(Deployment, TakesThePlaceOfACommand) {
  const auto with = [](const std::string& keys) { return "teams: {a: {services: {s: {replicas: 1, " + keys + "}}}}"; };
  EXPECT_EQ(policy_of(with("deployment: a/chat")).services.at(0).deployment, "a/chat");
  EXPECT_THAT(refusal_for(with("deployment: chat")), HasSubstr("write NAMESPACE/NAME"));
  EXPECT_THAT(refusal_for(with("deployment: a/b/c")), HasSubstr("write NAMESPACE/NAME"));
  EXPECT_THAT(refusal_for(with("deployment: a/chat, command: [x]")),
              HasSubstr("the Deployment says what its pods run"));
  EXPECT_THAT(refusal_for(with("deployment: a/chat}, t: {replicas: 1, deployment: a/chat")),
              HasSubstr("service s already scales Deployment a/chat"));
  EXPECT_THAT(describe_changes(policy_of(with("deployment: a/x")), policy_of(with("deployment: a/y"))),
              ElementsAre("service s: deployment a/x -> a/y"));
}

}  // namespace
}  // namespace allot
