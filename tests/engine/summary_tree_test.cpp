#include "engine/queue/summary_tree.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include <gtest/gtest.h>

namespace allot::engine {
namespace {

struct Least {
  int value = 0;
  void merge(const Least& other) { value = std::min(value, other.value); }
};

TEST(SummaryTree, FindsWhatAMapFinds) {
  SummaryTree<int, Least> tree;
  std::map<int, int> map;
  for (int step = 1; step <= 1000; ++step) {
    const int key = step * step % 211;
    if (map.erase(key) > 0) {
      tree.erase(key);
    } else {
      tree.insert(key, Least{map[key] = step * 31 % 97});
    }
    const int from = step % 211;
    std::vector<int> expected;
    for (auto item = map.upper_bound(from); item != map.end(); ++item) {
      if (item->second < 20) expected.push_back(item->first);
    }
    std::vector<int> found;
    const auto is_small = [](const Least& least) { return least.value < 20; };
    const auto note = [&](const auto& item) {
      found.push_back(item.key);
      return false;
    };
    ASSERT_FALSE(tree.any_of(from, is_small, note));
    ASSERT_EQ(found, expected);
    ASSERT_EQ(tree.size(), map.size());
  }
}

TEST(SummaryTree, SkipsWhatItsSummariesRuleOut) {
  SummaryTree<int, Least> tree;
  for (int key = 0; key < 10'000; ++key) tree.insert(key, Least{key == 7777 ? 0 : 1});
  int looked_at = 0;
  const auto is_zero = [&](const Least& least) {
    ++looked_at;
    return least.value == 0;
  };
  EXPECT_TRUE(tree.any_of(std::nullopt, is_zero, [](const auto& item) { return item.key == 7777; }));
  EXPECT_LT(looked_at, 150);
}

}  // namespace
}  // namespace allot::engine
