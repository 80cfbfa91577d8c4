#include "formats/policy/policy_editor.hpp"

#include <string>

#include <gmock/gmock.h>

#include "formats/policy/policy_file.hpp"
#include "model/errors.hpp"

namespace allot {
namespace {

/// The text of `after`, if it is what comes of making `before` mean the same.
void expect_rewritten(const std::string& before, const std::string& after) {
  EXPECT_EQ(rewrite_policy(before, parse_policy(after, "after")), after);
}

TEST(PolicyEditor, ChangesOnlyTheValues) {
  expect_rewritten(R"(# Agreed in März: 16 each.
teams:
  a:   {guarantee: 16,  share: "2"}   # 16
  b:
    guarantee:
      25%
    share: 1.50
)",
                   R"(# Agreed in März: 16 each.
teams:
  a:   {guarantee: 8,  share: "3"}   # 16
  b:
    guarantee:
      37.5%
    share: 1.50
)");
}

TEST(PolicyEditor, KeepsLineEndsAndPastedSpaces) {
  expect_rewritten("teams:\r\n  a:\u00A0{guarantee:\u00A016}\r\n  b:\r\n    limit: 64\r\n",
                   "teams:\r\n  a:\u00A0{guarantee:\u00A04}\r\n  b:\r\n    guarantee: 12\r\n    limit: 64\r\n");
}

TEST(PolicyEditor, AddsAKeyToEveryFormOfTeam) {
  expect_rewritten(R"(teams:
  a:  # nothing yet
  b: ~
  c: {}
  d: {limit: 9}
  e:  # the lab
     # Its ceiling.
     limit: 9
  f:)",
                   R"(teams:
  a: {guarantee: 1}  # nothing yet
  b: {guarantee: 2}
  c: {guarantee: 3, share: 2}
  d: {guarantee: 4, limit: 9}
  e:  # the lab
     guarantee: 5
     # Its ceiling.
     limit: 9
  f: {share: 1.5})");
}

TEST(PolicyEditor, ChangesOnePoolOfSeveral) {
  expect_rewritten(R"(teams:
  a:
    guarantee:
      - {gpus: 8, pool: h}  # fast
      - gpus: 8
        pool: l
  b:
    guarantee:
      - {gpus: 1, pool: h}
  c: {guarantee: [{gpus: 1, pool: h}]}
  d: {guarantee: 0}
)",
                   R"(teams:
  a:
    guarantee:
      - {gpus: 8, pool: h}  # fast
      - gpus: 2
        pool: l
  b:
    guarantee:
      - {gpus: 2, pool: l}
      - {gpus: 1, pool: h}
  c: {guarantee: [{gpus: 2, pool: l}, {gpus: 1, pool: h}]}
  d: {guarantee: [{gpus: 2, pool: l}, 0]}
)");
}

TEST(PolicyEditor, LeavesThoseThatShareAnAnchorAsTheyWere) {
  expect_rewritten(R"(teams:
  a: &usual {guarantee: &eight 8}
  b: *usual
  c: {<<: *usual}
  d: {guarantee: *eight}
  e: *usual
)",
                   R"(teams:
  a: &usual {guarantee: &eight 4}
  b: {<<: *usual, guarantee: 8}
  c: {guarantee: 8, <<: *usual}
  d: {guarantee: 8}
  e: *usual
)");
}

TEST(PolicyEditor, RefusesAChangeThatWouldReachOtherKeys) {
  const auto rewrite = [] {
    rewrite_policy("teams: {a: {guarantee: &n 8, limit: *n}}",
                   parse_policy("teams: {a: {guarantee: 4, limit: 8}}", ""));
  };
  EXPECT_THAT(rewrite, testing::ThrowsMessage<BadInput>(testing::HasSubstr("a: limit 8 -> 4")));
}

}  // namespace
}  // namespace allot
