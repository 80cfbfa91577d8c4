// Sets of GPUs, a bit for each.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace allot::planner {

using Word = std::uint64_t;
using Row = std::span<Word>;
using ConstRow = std::span<const Word>;

inline constexpr int word_bits = 64;

/// Sets of one size, in one piece of memory.
class Rows {
 public:
  Rows(std::int64_t count, int gpus) : width_{(gpus + word_bits - 1) / word_bits}, words_(count * width_) {}

  [[nodiscard]] int width() const { return width_; }
  Row operator[](std::int64_t row) { return {words_.data() + row * width_, static_cast<std::size_t>(width_)}; }
  ConstRow operator[](std::int64_t row) const {
    return {words_.data() + row * width_, static_cast<std::size_t>(width_)};
  }
  void clear() { std::ranges::fill(words_, 0); }

 private:
  int width_;
  std::vector<Word> words_;
};

/// std::popcount is a call into the runtime unless the whole program is built for a newer processor.
inline int count(Word word) {
  word -= (word >> 1U) & 0x5555555555555555U;
  word = (word & 0x3333333333333333U) + ((word >> 2U) & 0x3333333333333333U);
  return static_cast<int>((((word + (word >> 4U)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U) >> 56U);
}

inline int count(ConstRow row) {
  int sum = 0;
  for (const Word word : row) sum += count(word);
  return sum;
}

inline bool has(ConstRow row, unsigned gpu) { return ((row[gpu / word_bits] >> (gpu % word_bits)) & 1U) != 0; }
inline void add(Row row, unsigned gpu) { row[gpu / word_bits] |= Word{1} << (gpu % word_bits); }

/// Calls `visit(index, mask)` for each word that has some of the `gpus` from `first` on.
template <typename Visit>
void for_words(unsigned first, unsigned gpus, const Visit& visit) {
  while (gpus > 0) {
    const unsigned offset = first % word_bits;
    const unsigned here = std::min(gpus, word_bits - offset);
    visit(first / word_bits, ~Word{0} >> (word_bits - here) << offset);
    first += here;
    gpus -= here;
  }
}

inline void add(Row row, int first, int gpus) {
  for_words(first, gpus, [&](unsigned index, Word mask) { row[index] |= mask; });
}

inline int count(ConstRow row, int first, int gpus) {
  int sum = 0;
  for_words(first, gpus, [&](unsigned index, Word mask) { sum += count(row[index] & mask); });
  return sum;
}

template <typename Visit>
void for_gpus(ConstRow row, const Visit& visit) {
  for (int index = 0; index < std::ssize(row); ++index) {
    for (Word word = row[index]; word != 0; word &= word - 1) visit(index * word_bits + std::countr_zero(word));
  }
}

/// Leaves the GPUs from which `length` in a row are in the set.
inline void keep_runs(Row row, unsigned length) {
  for (unsigned known = 1; known < length;) {
    const unsigned shift = std::min({known, length - known, unsigned{word_bits - 1}});
    for (std::size_t index = 0; index + 1 < row.size(); ++index) {
      row[index] &= (row[index] >> shift) | (row[index + 1] << (word_bits - shift));
    }
    row.back() &= row.back() >> shift;
    known += shift;
  }
}

}  // namespace allot::planner
