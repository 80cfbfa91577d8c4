#include "simulator/real_outcome.hpp"

#include <algorithm>
#include <utility>

namespace allot {
namespace {

void add_runs(const TraceJob& traced, std::span<const Span> spans, JobResult& job, ReplayResult& result) {
  const Time end = result.span.until;
  for (const Span& span : spans) {
    if (span.from > end) return;
    const bool is_last = &span == &spans.back();
    Run& run = result.runs.emplace_back();
    run.id = RunId{std::ssize(result.runs)};
    run.job = job.id;
    run.team = job.team;
    run.user = traced.request.user;
    run.parts.emplace_back().resources = traced.request.resources;
    run.start = span.from;
    run.end = std::min(span.until, end);
    job.started = job.started.value_or(span.from);
    job.useful += *run.end - run.start;
    if (span.until > end) {
      job.state = JobState::running;
    } else if (is_last) {
      run.outcome = Outcome::finished;
      job.state = JobState::finished;
      job.ended = span.until;
    } else {
      run.outcome = Outcome::preempted;
      run.stop = span.until;
    }
  }
}

}  // namespace

ReplayResult real_outcome(std::span<const TraceJob> trace, std::span<const std::vector<Span>> runs,
                          std::optional<Time> until) {
  ReplayResult result{.span = {until.value_or(never), Time{}}};
  for (std::size_t row = 0; row < trace.size(); ++row) {
    result.span.from = std::min(result.span.from, trace[row].submit);
    result.span.until = std::max(result.span.until, runs[row].empty() ? trace[row].submit : runs[row].back().until);
  }
  result.span.until = until.value_or(result.span.until);
  for (std::size_t row = 0; row < trace.size(); ++row) {
    const TraceJob& traced = trace[row];
    if (traced.submit >= until.value_or(never)) continue;
    JobResult job{JobId{static_cast<std::int64_t>(row) + 1}, traced.request.team, traced.request.resources.gpus,
                  traced.submit};
    add_runs(traced, runs[row], job, result);
    result.jobs.push_back(std::move(job));
  }
  std::ranges::stable_sort(result.runs, {}, &Run::start);
  return result;
}

}  // namespace allot
