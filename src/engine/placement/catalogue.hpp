// The shapes of each request, worked out once for all the jobs that differ only in their CPUs and memory.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/placement/shape.hpp"

namespace allot::engine {

struct Choices {
  /// What all its shapes in one pool have in common.
  struct InPool {
    PoolIndex pool{};
    Gpus smallest_part;
    KindMask kinds = 0;
    std::int64_t most_nodes = 1;
    bool is_gang = false;
  };

  std::vector<Shape> shapes;  ///< Best first, and without a job's own CPUs and memory.
  std::vector<InPool> pools;  ///< Likewise.

  /// Null if it cannot run there.
  [[nodiscard]] const InPool* in(PoolIndex pool) const;
};

enum class Topology : std::uint8_t { kept, waived };

class Catalogue {
 public:
  /// The index is good until the next `tidy`, or for as long as a job is booked with it.
  ChoicesIndex find(const Layout& layout, const JobRequest& request, Topology topology = Topology::kept);
  const Choices& operator[](ChoicesIndex index) const { return *rows_[index].choices; }
  void book(ChoicesIndex index, Side side) { rows_[index].jobs += sign(side); }

  /// Forgets those that no job has, once they are many.
  void tidy();
  [[nodiscard]] std::size_t size() const { return known_.size(); }
  /// The same indexes on other nodes. Nothing if a booked job could then use other pools than before.
  [[nodiscard]] std::optional<Catalogue> on(const Layout& layout) const;

 private:
  using Names = SparseVector<std::string>;
  using Key = std::tuple<Resources, std::optional<int>, Names, Names, Bytes, SparseString, NodeChoice,
                         SparseVector<Members>, SparseString, std::optional<int>>;
  struct Row {
    std::shared_ptr<const Choices> choices;
    std::int64_t jobs = 0;
  };

  static std::shared_ptr<const Choices> choices_for(const Layout& layout, const Key& key);
  void forget_unused();

  std::map<Key, ChoicesIndex, std::less<>> known_;
  Table<ChoicesIndex, Row> rows_;
  std::vector<ChoicesIndex> vacant_;
  std::size_t in_use_ = 0;  ///< When it last forgot the others.
};

}  // namespace allot::engine
