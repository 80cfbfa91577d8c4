// Typed indexes, and the vectors that take them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>

namespace allot::engine {

/// Places in the engine's own tables. They mean nothing to another engine, so they are never stored.
enum class NodeIndex : std::uint32_t {};
enum class PoolIndex : std::uint32_t {};
enum class TeamIndex : std::uint32_t {};
enum class AccountIndex : std::uint32_t {};
enum class UserIndex : std::uint32_t {};
enum class DomainIndex : std::uint32_t {};
enum class KindIndex : std::uint32_t {};
enum class ChoicesIndex : std::uint32_t {};
enum class RunSlot : std::uint32_t {};

/// From the top of the team tree down. Each judgement of a run reads two, so a short one lies within its owner.
using AccountPath = absl::InlinedVector<AccountIndex, 4>;

/// Whether something is being added to the books or taken out. Each change to it is the one after the other.
enum class Side : std::int8_t { out = -1, in = 1 };

constexpr std::int64_t sign(Side side) { return static_cast<std::int64_t>(side); }

/// A vector that takes one kind of index.
template <typename Index, typename Row>
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t size) : rows_(size) {}

  Index add(Row row) {
    rows_.push_back(std::move(row));
    return static_cast<Index>(rows_.size() - 1);
  }

  Row& operator[](Index index) { return rows_[static_cast<std::size_t>(index)]; }
  const Row& operator[](Index index) const { return rows_[static_cast<std::size_t>(index)]; }

  /// Adds rows until there is one at the index.
  Row& grown_to(Index index) {
    if (static_cast<std::size_t>(index) >= rows_.size()) rows_.resize(static_cast<std::size_t>(index) + 1);
    return (*this)[index];
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] auto begin() { return rows_.begin(); }
  [[nodiscard]] auto end() { return rows_.end(); }
  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }
  /// The index that the next row will get.
  [[nodiscard]] Index next() const { return static_cast<Index>(rows_.size()); }

 private:
  std::vector<Row> rows_;
};

/// Adds to a key's total, in a map that has no totals of zero.
template <typename Key, typename Total>
void tally(std::map<Key, Total>& totals, const Key& key, Total change) {
  const auto place = totals.try_emplace(key).first;
  place->second += change;
  if (place->second == Total{}) totals.erase(place);
}

}  // namespace allot::engine
