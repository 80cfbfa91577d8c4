// What became of a team's guarantee and reservations, its subtree's included.
//   guarantee_used + lent <= guaranteed,  and  guarantee_used + borrowed = charged
#pragma once

#include <map>
#include <string>
#include <utility>

#include "model/history.hpp"

namespace allot {

struct Lending {
  GpuTime guaranteed{};
  GpuTime guarantee_used{};
  GpuTime borrowed{};
  GpuTime borrowed_inside{};  ///< By the teams below it, from its own guarantee. That is no borrowing of its own.
  GpuTime lent{};
  GpuTime reserved{};
  GpuTime reserved_used{};

  Lending& operator+=(const Lending& more);
};

/// By team and pool. Runs are taken to fill the GPUs that are guaranteed to nobody first; what more they hold is lent
/// by the teams with guarantee to spare, in proportion to it, and by siblings before other branches of the tree.
std::map<std::pair<std::string, std::string>, Lending> lending_in(const History& history);

}  // namespace allot
