#include "reports/summary.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "model/lost_work.hpp"
#include "reports/arrivals.hpp"
#include "reports/fair_share.hpp"

namespace allot {
namespace {

struct Tally {
  Figures figures;
  std::vector<Duration> waits;
  std::vector<Duration> delays;

  void add(const JobResult& job, const Punctuality& punctuality, Time end) {
    ++figures.jobs;
    if (job.refusal) {
      ++figures.refused;
      return;
    }
    if (!job.started) ++figures.never_started;
    if (job.state == JobState::finished) ++figures.finished;
    figures.guarantees.add(punctuality.of_guarantee);
    figures.overhead -= job.gpus * job.useful;
    if (!job.started && job.ended) return;
    waits.push_back(job.started.value_or(end) - job.submitted);
    delays.push_back(job.ended.value_or(end) - job.submitted - job.useful);
  }

  void add(const Run& run, bool of_job, const Summary& summary) {
    const Span held{run.start, run.end.value_or(summary.span.until)};
    const auto in_period = [&](const Span& span) { return run.gpus() * length_of(common(span, summary.period)); };
    figures.delivered += in_period(held) - in_period(lost_during(run));
    figures.charged += in_period({run.start, run.charged_until(held.until)});
    figures.held += run.gpus() * length_of(held);
    figures.lost += run.gpus() * run.lost;
    if (!of_job) return;
    if (run.stop) ++figures.stops;
    figures.overhead += run.gpus() * (length_of(held) - run.lost);
  }

  Figures close() {
    figures.wait = distribution_of(std::move(waits));
    figures.delay = distribution_of(std::move(delays));
    return figures;
  }
};

/// A tally for each team, and one for the whole cluster.
class Tallies {
 public:
  explicit Tallies(const Policy& policy) {
    for (const Team* team : policy.all_teams()) {
      std::vector<Tally*>& chain = chains_[team->path] = {&all_};
      for (const Team* level : policy.lineage(team->path)) chain.push_back(&by_team_[level->path]);
    }
  }

  [[nodiscard]] const std::vector<Tally*>& counting(const std::string& team) {
    return chains_.try_emplace(team, std::vector{&all_}).first->second;
  }
  Tally& all() { return all_; }
  Tally& of(const std::string& team) { return by_team_.at(team); }

 private:
  Tally all_;
  std::map<std::string, Tally> by_team_;
  std::map<std::string, std::vector<Tally*>> chains_;
};

}  // namespace

std::optional<Distribution> distribution_of(std::vector<Duration> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  const auto percentile = [&](std::size_t percent) { return values[values.size() * percent / 100]; };
  return Distribution{std::accumulate(values.begin(), values.end(), Duration{}) / std::ssize(values), percentile(50),
                      percentile(90), percentile(99)};
}

Summary summarize(const ReplayResult& result, const Policy& policy, const Cluster& cluster, const SummaryScope& scope) {
  Summary summary{.span = result.span, .period = common(result.span, {result.span.from, scope.until})};
  const std::vector<Punctuality> punctuality = punctuality_of(result, scope.trace, policy, cluster, scope.stop_cost);
  Tallies tallies{policy};
  std::map<std::string, Level> wanted;
  for (std::size_t place = 0; place < result.jobs.size(); ++place) {
    const JobResult& job = result.jobs[place];
    if (!job.refusal) wanted[job.team].add({job.submitted, job.ended.value_or(result.span.until)}, job.gpus);
    for (Tally* tally : tallies.counting(job.team)) tally->add(job, punctuality[place], result.span.until);
  }
  for (const Run& run : result.runs) {
    const bool of_job = std::ranges::binary_search(result.jobs, run.job, {}, &JobResult::id);
    for (Tally* tally : tallies.counting(run.team)) tally->add(run, of_job, summary);
  }
  for (const auto& [team, fair_share] : fair_share_by_team(wanted, summary.period, policy, cluster)) {
    const GpuTime met = std::min(fair_share, tallies.of(team).figures.delivered);
    for (Tally* tally : tallies.counting(team)) {
      tally->figures.fair_share += fair_share;
      tally->figures.fair_share_and_delivered += met;
    }
  }

  summary.all = tallies.all().close();
  const GpuTime supply = cluster.gpus() * length_of(summary.period);
  if (supply > GpuTime{}) summary.occupancy = in_hours(summary.all.delivered) / in_hours(supply);
  for (const Team* team : policy.all_teams()) summary.teams.push_back({team->path, tallies.of(team->path).close()});
  return summary;
}

}  // namespace allot
