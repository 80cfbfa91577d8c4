#include "model/sparse.hpp"

#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace allot {
namespace {

using testing::ElementsAre;

TEST(SparseString, IsAValueThatComparesAndPrintsAsText) {
  SparseString text = "clinical";
  const SparseString copy = text;
  text = "";
  EXPECT_EQ(text, SparseString{});
  EXPECT_EQ(copy, std::string{"clinical"});
  EXPECT_LT(text, copy);
  EXPECT_EQ(fmt::format("[{}] [{}]", text, copy), "[] [clinical]");
}

TEST(SparseVector, ThatWasEmptiedEqualsOneThatWasNeverFilled) {
  SparseVector<int> numbers;
  numbers.push_back(1);
  const SparseVector<int> copy = numbers;
  numbers.erase_if([](int number) { return number == 1; });
  EXPECT_EQ(numbers, SparseVector<int>{});
  EXPECT_LT(numbers, copy);
  EXPECT_THAT(copy, ElementsAre(1));
  EXPECT_EQ(numbers.get(), std::vector<int>{});
}

}  // namespace
}  // namespace allot
