// Replays a trace, asks "when will it start?" for jobs that have to wait, and compares the answers with what happens.
// usage: estimates FOLDER, which holds cluster.yaml, policy.yaml and jobs.csv. The replay ends with the last arrival.

#include <algorithm>
#include <cstdio>
#include <deque>
#include <exception>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "formats/cluster_file.hpp"
#include "formats/jobs_file.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/table.hpp"
#include "model/policy_checks.hpp"
#include "reports/summary.hpp"
#include "simulator/simulation.hpp"

namespace allot {
namespace {

/// A guess plays the future, so only one in so many waiting jobs is asked for one.
constexpr std::size_t guess_every = 20;
constexpr std::size_t waits_remembered = 25;

struct Question {
  JobId job{};
  Time asked;
  std::optional<Time> answer;
  Time naive;
};

class Poll {
 public:
  explicit Poll(std::span<const TraceJob> trace) : trace_{trace} {
    for (std::int64_t row = 1; row <= std::ssize(trace); ++row) arrivals_.emplace(trace[row - 1].submit, JobId{row});
  }

  void observe(const Simulation& simulation) {
    const Time now = simulation.now();
    for (const Run& run : simulation.decisions().starts) note_start(simulation.job(run.job), run);
    for (const Claim& claim : simulation.engine().claims()) ask_for_bound(simulation, claim.run.job);
    for (; !arrivals_.empty() && arrivals_.begin()->first <= now; arrivals_.erase(arrivals_.begin())) {
      const JobId job = arrivals_.begin()->second;
      if (ask_for_bound(simulation, job) || !simulation.engine().reason(job) || ++waiting_ % guess_every != 0) continue;
      const std::optional<Estimate> probable = simulation.engine().explain(job, now).value().estimate;
      guesses_.push_back({job, now, probable ? std::optional{probable->start} : std::nullopt, now + usual_wait(job)});
    }
  }

  /// True if no bound was missed without a cause.
  [[nodiscard]] bool report(const Simulation& simulation) const {
    fmt::print("bounds: {} met, {} missed after a later arrival or an outage, {} missed otherwise\n", met_, excused_,
               missed_);
    std::vector<Question> answered;
    std::ranges::copy_if(guesses_, std::back_inserter(answered),
                         [](const Question& one) { return one.answer.has_value(); });
    const std::size_t given = answered.size();
    std::erase_if(answered, [&](const Question& one) { return !simulation.job(one.job).started; });
    fmt::print("guesses: {} asked for, {} given, {} of those jobs started before the end\n\n", guesses_.size(), given,
               answered.size());
    Table table{{"error of", "p50", "p90", "within a factor of 2"}};
    table.add(score("allot's guess", simulation, answered, [](const Question& one) { return one.answer.value(); }));
    table.add(
        score("the team's recent median wait", simulation, answered, [](const Question& one) { return one.naive; }));
    fmt::print("{}", table.render());
    return missed_ == 0;
  }

 private:
  bool ask_for_bound(const Simulation& simulation, JobId job) {
    const std::optional<Time> bound = simulation.engine().starts_by(job);
    if (bound) bounds_.try_emplace(job, Span{simulation.now(), *bound});
    outages_ = simulation.engine().cluster().outages;
    return bound.has_value();
  }

  void note_start(const JobResult& job, const Run& run) {
    if (run.attempt == 1 && run.start > job.submitted) {
      std::deque<Duration>& waits = waits_[job.team];
      waits.push_back(run.start - job.submitted);
      if (waits.size() > waits_remembered) waits.pop_front();
    }
    const auto bound = bounds_.extract(run.job);
    if (bound.empty()) return;
    const auto came_between = [&](Time time) { return bound.mapped().from < time && time <= run.start; };
    if (run.start <= bound.mapped().until) {
      ++met_;
    } else if (std::ranges::any_of(trace_, came_between, &TraceJob::submit) ||
               std::ranges::any_of(outages_, came_between, &Outage::from)) {
      ++excused_;
    } else {
      ++missed_;
    }
  }

  Duration usual_wait(JobId job) {
    const std::deque<Duration>& waits = waits_[trace_[number(job) - 1].request.team];
    return distribution_of({waits.begin(), waits.end()}).value_or(Distribution{}).p50;
  }

  template <typename Answer>
  static std::vector<std::string> score(const std::string& name, const Simulation& simulation,
                                        const std::vector<Question>& questions, Answer answer) {
    std::vector<Duration> errors;
    std::size_t close = 0;
    for (const Question& question : questions) {
      const Duration waited = simulation.job(question.job).started.value() - question.asked;
      const Duration said = answer(question) - question.asked;
      errors.push_back(std::chrono::abs(waited - said));
      if (said <= 2 * waited && waited <= 2 * said) ++close;
    }
    const std::optional<Distribution> spread = distribution_of(errors);
    if (!spread) return {name, "-", "-", "-"};
    return {name, roughly(spread->p50), roughly(spread->p90), fmt::format("{}%", 100 * close / questions.size())};
  }

  std::span<const TraceJob> trace_;
  std::multimap<Time, JobId> arrivals_;
  std::vector<Outage> outages_;
  std::map<std::string, std::deque<Duration>> waits_;
  std::map<JobId, Span> bounds_;  ///< When each was given, and what it said.
  std::vector<Question> guesses_;
  std::size_t waiting_ = 0;
  std::size_t met_ = 0;
  std::size_t excused_ = 0;
  std::size_t missed_ = 0;
};

bool run_poll(const std::string& folder) {
  const Policy policy = read_policy(folder + "/policy.yaml");
  const Cluster cluster = read_cluster(folder + "/cluster.yaml", policy.zone);
  const std::vector<TraceJob> trace = read_jobs(folder + "/jobs.csv", policy.zone).jobs;
  const Time last = trace.empty() ? Time{} : std::ranges::max(trace, {}, &TraceJob::submit).submit;
  Simulation simulation{fit_to_cluster(policy, cluster, "policy.yaml"), cluster, trace, {.until = last}};
  Poll poll{trace};
  while (simulation.step()) poll.observe(simulation);
  return poll.report(simulation);
}

}  // namespace
}  // namespace allot

int main(int count, char** words) try {
  if (count != 2) {
    std::fputs("usage: estimates FOLDER\n", stderr);
    return 2;
  }
  return allot::run_poll(words[1]) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
