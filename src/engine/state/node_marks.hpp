// A search's notes on the nodes that it has seen. Clearing them costs nothing, however many nodes there are.
#pragma once

#include <cstdint>

#include "engine/state/table.hpp"
#include "model/gpus.hpp"

namespace allot::engine {

class NodeMarks {
 public:
  struct Mark {
    std::uint64_t search = 0;
    bool is_seen = false;
    bool is_awaited = false;   ///< An earmark counts on a run there.
    AccountIndex last_team{};  ///< Whose runs were last counted.
    Gpus of_last_team;
    AccountIndex last_leaf{};  ///< Likewise, within that team.
    Gpus of_last_leaf;
    Gpus largest_of_last_leaf;
    Gpus gpus;   ///< Of all the runs that were counted.
    Gpus lacks;  ///< Without them.
  };

  NodeMarks& cleared(std::size_t nodes) {
    if (marks_.size() != nodes) marks_ = Table<NodeIndex, Mark>{nodes};
    ++search_;
    return *this;
  }

  Mark& operator[](NodeIndex node) {
    if (marks_[node].search != search_) marks_[node] = {search_};
    return marks_[node];
  }

 private:
  Table<NodeIndex, Mark> marks_;
  std::uint64_t search_ = 0;
};

}  // namespace allot::engine
