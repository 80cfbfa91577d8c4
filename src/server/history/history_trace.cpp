#include "server/history/history_trace.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "formats/plural.hpp"
#include "model/people.hpp"

namespace allot::server {
namespace {

Duration length_of(const std::vector<Span>& spans) {
  Duration sum{};
  for (const Span& span : spans) sum += span.until - span.from;
  return sum;
}

/// The part of each run that did work which the job kept. The run that ended a job always counts.
std::vector<Span> work_of(const HistoryJob& job, const std::vector<const Run*>& runs) {
  std::vector<Span> work;
  for (const Run* run : runs) {
    const bool was_stopped = run->stop && run->outcome != Outcome::finished;
    const bool has_ended_the_job = job.ended && run == runs.back();
    const Time from = work.empty() ? run->start : std::max(run->start, work.back().until);
    const Time until = (was_stopped ? *run->stop : *run->end) - (has_ended_the_job ? Duration{} : run->lost);
    work.push_back({from, std::max(from, until)});
  }
  return work;
}

/// How often a job really saved by itself. Its word counts until a run has had the time to save twice, and has not.
std::optional<Duration> rhythm_of(const JobRequest& request, const std::vector<const Run*>& runs) {
  std::optional<Duration> rhythm = request.checkpoint_every;
  for (const Run* run : runs | std::views::reverse) {
    if (run->last_save) return std::max<Duration>(run->last_save->interval, std::chrono::seconds{1});
    if (rhythm && *run->end - run->start > 2 * *rhythm) rhythm.reset();
  }
  return rhythm;
}

class TraceMaker {
 public:
  TraceMaker(const History& history, const Policy& policy, std::set<JobId> on_hold)
      : history_{history}, policy_{policy}, on_hold_{std::move(on_hold)} {
    for (const HistoryRun& past : history.runs) runs_[past.run.job].push_back(&past.run);
    for (const HistoryJob& job : history.jobs) {
      if (job.state != JobState::finished) continue;
      lengths_[job.request.team].push_back(length_of(work_of(job, runs_[job.id])));
    }
    for (auto& [team, lengths] : lengths_) std::ranges::sort(lengths);
  }

  HistoryTrace make() && {
    for (const HistoryJob& job : history_.jobs) {
      if (job.request.service.empty()) add(job);
    }
    for (const auto& [what, count] : remarks_) {
      trace_.notes.push_back(fmt::format("{} {}", counted(count, "job"), what));
    }
    return std::move(trace_);
  }

 private:
  void add(const HistoryJob& job) {
    std::vector<Span> work = work_of(job, runs_[job.id]);
    const Duration done = length_of(work);
    const Time begins = history_.span.from;
    std::erase_if(work, [&](const Span& span) { return span.until < begins; });
    if (work.empty() && is_left_out(job)) return;
    if (!work.empty()) work.front().from = std::max(work.front().from, begins);

    TraceJob traced{.id = job.label, .submit = std::max(job.submitted, begins), .duration = length_of(work)};
    if (!work.empty()) traced.submit = std::min(traced.submit, work.front().from);
    if (!job.ended) {
      const Duration left = guess_length(job, done) - done;
      traced.duration += left;
      if (job.state == JobState::running) {
        work.back().until += left;
      } else if (!work.empty()) {
        const Time resumes = std::max(history_.known_until, work.back().until);
        work.push_back({resumes, resumes + left});
      }
      ++remarks_["not yet ended: given the median length of the team's finished jobs that got further"];
    } else if (job.state != JobState::finished) {
      ++remarks_["failed, cancelled or ended by the policy: taken to need just the time that was run"];
    }
    traced.idle_after = idle_after(job);
    traced.request = request_of(job);
    rows_[job.id] = JobId{std::ssize(trace_.jobs) + 1};
    trace_.jobs.push_back(std::move(traced));
    trace_.real_runs.push_back(std::move(work));
  }

  /// For a job without a run.
  bool is_left_out(const HistoryJob& job) {
    if (job.ended) {
      ++remarks_["cancelled without a run in the period: left out"];
      return true;
    }
    const auto is_held = [&](JobId id) { return on_hold_.contains(id); };
    if (!is_held(job.id) && std::ranges::none_of(job.request.after, is_held)) return false;
    on_hold_.insert(job.id);
    ++remarks_["on hold, or waiting for one that is: left out"];
    return true;
  }

  /// More than is done. Failing any job to go by, it is half done, or takes one minimum runtime.
  Duration guess_length(const HistoryJob& job, Duration done) {
    const std::vector<Duration>& lengths = lengths_[job.request.team];
    const auto longer = std::ranges::upper_bound(lengths, done);
    Duration guess = std::max(2 * done, job.request.min_runtime.value_or(policy_.contract.min_runtime));
    if (longer != lengths.end()) guess = longer[(lengths.end() - longer) / 2];
    return std::max<Duration>(std::min(guess, job.request.time_limit.value_or(guess)), done + std::chrono::seconds{1});
  }

  std::optional<Duration> idle_after(const HistoryJob& job) {
    const std::vector<const Run*>& runs = runs_[job.id];
    if (runs.empty() || runs.back()->outcome != Outcome::idle || !runs.back()->stop) return std::nullopt;
    const Run& last = *runs.back();
    const auto timeout = history_.policies.at(job.submitted).defaults(job.request.job_class).idle_timeout;
    const Time start = std::max(last.start, history_.span.from);
    return std::max(*last.stop - start - timeout.value_or(Duration{}), Duration{});
  }

  JobRequest request_of(const HistoryJob& job) {
    JobRequest request = job.request;
    request.after.clear();
    for (const JobId earlier : job.request.after) {
      if (const auto row = rows_.find(earlier); row != rows_.end()) request.after.push_back(row->second);
    }
    if (request.array && request.array->max_running) chain(request);
    if (!request.members.empty() || !request.choice.rules.empty()) {
      if (request.nodes && request.resources.gpus.count() % *request.nodes != 0) request.nodes.reset();
      ++remarks_["with a choice of nodes, or a gang of pods: replayed as a plain job of that size"];
    }
    request.checkpoints = request.checkpoints.value_or(false) || request.stateless;
    request.checkpoint_every = *request.checkpoints ? std::nullopt : rhythm_of(request, runs_[job.id]);
    if (request.checkpoint_every != job.request.checkpoint_every) {
      ++remarks_[request.checkpoint_every ? "with reported saves: taken to save at their rhythm"
                                          : "with checkpoint_every, but no reported save: taken not to save"];
    }
    waive_permissions(request);
    return request;
  }

  /// A file has no arrays, so each job waits for the one that is `max_running` places ahead.
  void chain(JobRequest& request) {
    std::vector<JobId>& earlier = arrays_[request.array->array];
    if (const int most = *request.array->max_running; std::ssize(earlier) >= most) {
      request.after.push_back(earlier[earlier.size() - most]);
    }
    earlier.push_back(JobId{std::ssize(trace_.jobs) + 1});
  }

  /// An administrator may submit what a replay would refuse, and members come and go.
  void waive_permissions(JobRequest& request) {
    const Person person{.name = request.user, .is_in = [](std::string_view) { return true; }};
    if (policy_.find(request.team) == nullptr) return;
    if (excluded_by(policy_, person, request.team) != nullptr) {
      request.user.clear();
      ++remarks_["of a user who is not now a member of the team: given no user"];
    }
    std::optional<int> highest;
    for (const Team* team : policy_.lineage(request.team)) highest = team->max_priority ? team->max_priority : highest;
    if (highest && request.priority > *highest && !manages(policy_, {.name = request.user}, request.team)) {
      request.priority = *highest;
      ++remarks_["above the team's max_priority: given that priority"];
    }
  }

  const History& history_;
  const Policy& policy_;
  std::set<JobId> on_hold_;
  std::map<JobId, std::vector<const Run*>> runs_;
  std::map<std::string, std::vector<Duration>> lengths_;  ///< Of each team's finished jobs, shortest first.
  std::map<JobId, JobId> rows_;
  std::map<JobId, std::vector<JobId>> arrays_;  ///< The rows of each so far.
  std::map<std::string_view, int> remarks_;
  HistoryTrace trace_;
};

}  // namespace

HistoryTrace trace_of(const History& history, const Policy& policy, std::set<JobId> on_hold) {
  return TraceMaker{history, policy, std::move(on_hold)}.make();
}

}  // namespace allot::server
