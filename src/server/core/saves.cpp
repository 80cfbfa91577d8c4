#include "server/core/saves.hpp"

#include <utility>

#include "server/core/scheduler.hpp"

namespace allot::server {
namespace {

/// One save's time wavers by this much while the system's clock differs from the machine's uptime.
constexpr Duration wavering{5};

}  // namespace

void Saves::listen() {
  const std::map<RunId, SaveReport> reports = scheduler_.backend().saves();
  std::erase_if(recorded_, [&](const auto& one) { return !reports.contains(one.first); });
  news_.clear();
  std::map<RunId, std::string> earlier = std::exchange(problems_, {});
  if (reports.empty()) return;
  for (const Run* run : scheduler_.engine().runs()) {
    const auto found = reports.find(run->id);
    if (found == reports.end()) continue;
    const auto& [latest, problem] = found->second;
    const auto recorded = recorded_.find(run->id);
    if (latest && (recorded == recorded_.end() || abs(*latest - recorded->second) > wavering)) news_[run->id] = *latest;
    if (problem.empty()) continue;
    problems_[run->id] = problem;
    if (problem != earlier[run->id]) {
      scheduler_.tell(run->job, problem + "; no save there counts meanwhile, so the run is taken to have unsaved work");
    }
  }
}

void Saves::settle() {
  for (const auto& [run, time] : std::exchange(news_, {})) recorded_[run] = time;
}

std::string Saves::problem_of(RunId run) const { return problems_.contains(run) ? problems_.at(run) : ""; }

}  // namespace allot::server
