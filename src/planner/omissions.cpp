#include "planner/omissions.hpp"

#include "planner/grid.hpp"

namespace allot::planner {
namespace {

Cause cause_of(const Grid& fixed, int job) {
  const Problem& problem = fixed.problem();
  const Job& what = problem.jobs[job];
  if (what.deadline && what.release > *what.deadline - what.steps) return Cause::deadline;
  if (what.release >= problem.steps) return Cause::horizon;
  if (what.gpus > problem.gpus()) return Cause::size;
  if (what.gpus > problem.gpus_per_node && what.gpus % problem.gpus_per_node != 0) return Cause::shape;
  for (int start = what.release; start <= problem.last_start(what); ++start) {
    if (fixed.lowest_place(job, start)) return what.deadline ? Cause::outbid_by_deadline : Cause::outbid;
  }
  return Cause::blocked;
}

}  // namespace

std::vector<Omission> omissions(const Problem& problem, const Plan& plan) {
  const Grid fixed{problem};
  std::vector<Omission> all;
  for (int job = 0; job < std::ssize(problem.jobs); ++job) {
    if (!plan.jobs[job]) all.push_back({job, cause_of(fixed, job)});
  }
  std::ranges::stable_sort(all, {}, &Omission::cause);
  return all;
}

}  // namespace allot::planner
