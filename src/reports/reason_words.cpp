#include "reports/reason_words.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allot {
namespace {

/// To the units of `roughly`, but never less, since the time may be a promise.
Duration rounded_up(Duration wait) {
  using namespace std::chrono;
  if (wait >= days{1}) return ceil<hours>(wait);
  return wait >= hours{1} ? Duration{ceil<minutes>(wait)} : Duration{ceil<seconds>(wait)};
}

std::string time_in_words(Time time, const Phrasing& phrasing) {
  const std::string clock = phrasing.zone.format(std::chrono::ceil<std::chrono::seconds>(time));
  return time > phrasing.now ? fmt::format("{} (in {})", clock, roughly(rounded_up(time - phrasing.now))) : clock;
}

std::string jobs_in_words(const std::vector<JobId>& jobs, const Phrasing& phrasing) {
  constexpr std::size_t most_named = 4;
  std::string text = jobs.size() == 1 ? "job " : "jobs ";
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (i == most_named) return fmt::format("{} and {} more", text, jobs.size() - i);
    if (i > 0) text += i + 1 == jobs.size() ? " and " : ", ";
    text += phrasing.job_name(jobs[i]);
  }
  return text;
}

/// So many GPUs, and what there is to say of them.
using GpuCounts = std::vector<std::pair<Gpus, std::string>>;

void add_closed(const reason::ClosedGpus& closed, GpuCounts& counts) {
  counts.emplace_back(closed.reserved, "reserved for other teams");
  counts.emplace_back(closed.out, "closed by an outage");
}

/// Empty if all are zero.
std::string counts_in_words(const GpuCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [gpus, words] : counts) {
    if (gpus > Gpus{}) parts.push_back(fmt::format("{} {}", to_string(gpus), words));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string free_in_words(const reason::NoRoom& why) {
  const reason::SharedGpus& shared = why.shared;
  const bool is_all_shared = shared.free == why.free;
  std::vector<std::string> notes;
  if (why.most_free_on_a_node < why.free && !is_all_shared)
    notes.push_back(fmt::format("at most {} on a node", to_string(why.most_free_on_a_node)));
  if (shared.count > 0) {
    notes.push_back((is_all_shared ? "" : to_string(shared.free) + " of that is ") +
                    (shared.count == 1 ? "on a shared GPU"
                                       : fmt::format("split over {} shared GPUs, at most {} on one", shared.count,
                                                     to_string(shared.most_free))));
  }
  return notes.empty() ? "free" : fmt::format("free ({})", fmt::join(notes, "; "));
}

struct ReasonInWords {
  const Phrasing* phrasing;

  [[nodiscard]] std::string at(Time time) const { return time_in_words(time, *phrasing); }
  [[nodiscard]] std::string until(Time time) const { return time == never ? "" : " until " + at(time); }

  std::string operator()(const reason::OnHold& /*unused*/) const { return "it is on hold until it is released"; }
  std::string operator()(const reason::NotReady& why) const { return "it waits for " + why.waits_for; }

  std::string operator()(const reason::Dependencies& why) const {
    return fmt::format("it is to run after {}", jobs_in_words(why.unfinished, *phrasing));
  }

  std::string operator()(const reason::ArrayFull& why) const {
    return fmt::format("its array already runs as many jobs as it may ({})", why.max_running);
  }

  std::string operator()(const reason::BudgetSpent& why) const {
    if (why.amount == GpuTime{} && why.until == never) {
      return fmt::format("the budget of team {} has ended, and only a top-up renews it", why.team);
    }
    return fmt::format("team {} has spent its budget of {:g} GPU-hours{}; it needs a top-up{}", why.team,
                       in_hours(why.amount),
                       why.for_lack_of_saves ? ", and a job that cannot save is not made best-effort" : "",
                       why.until == never ? "" : ", or the next period at " + at(why.until));
  }

  std::string operator()(const reason::NeedsGuarantee& why) const {
    return fmt::format(
        "a non-preemptible job must fit in its team's guarantee for as long as it may run; that guarantee will be as "
        "low as {}, and other non-preemptible runs use {}",
        in_words(why.lasting), to_string(why.taken));
  }

  std::string operator()(const reason::AtLimit& why) const {
    const std::string who = why.user ? fmt::format("user {} in team {}", *why.user, why.team) : "team " + why.team;
    if (why.from) {
      return fmt::format(
          "it cannot save, and may still be running at {}, when {} has a limit of {} ({} used by other "
          "runs that cannot save)",
          at(*why.from), who, in_words(why.limit), to_string(why.in_use));
    }
    return fmt::format("it would take {} over the limit of {} ({} in use)", who, in_words(why.limit),
                       to_string(why.in_use));
  }

  std::string operator()(const reason::VictimsStopping& why) const {
    const std::string who = why.victims.empty() ? "runs that were told to stop" : jobs_in_words(why.victims, *phrasing);
    return fmt::format("its GPUs are being freed by {}", who);
  }

  std::string operator()(const reason::MinimumRuntimes& why) const {
    return fmt::format("it needs the GPUs of {}, which may keep them until {}{}", jobs_in_words(why.victims, *phrasing),
                       at(why.until), why.earmarked ? "; they are earmarked for it" : "");
  }

  std::string operator()(const reason::UnsavedWork& why) const {
    std::vector<JobId> jobs;
    std::ranges::transform(why.holders, std::back_inserter(jobs), &reason::UnsavedWork::Holder::job);
    const bool is_one = jobs.size() == 1;
    const std::string outlook = why.until == never ? fmt::format("until {}, and nothing says when that will be",
                                                                 is_one ? "it saves or ends" : "they save or end")
                                                   : "before a save or a time limit that is due by " + at(why.until);
    return fmt::format("it needs the GPUs of {}, which {} {}{} of unsaved work and will not be preempted {}{}",
                       jobs_in_words(jobs, *phrasing), is_one ? "has" : "have", is_one ? "" : "up to ",
                       roughly(phrasing->now - why.holders.front().unsaved_since), outlook,
                       why.earmarked ? "; GPUs that come free are earmarked for it" : "");
  }

  std::string operator()(const reason::NotLent& why) const {
    if (!why.only_stoppable) return fmt::format("team {} lends no more of its unused guarantee (lend.gpus)", why.team);
    return fmt::format(
        "the GPUs that it could have are team {}'s, which lends them only to runs that it can preempt at "
        "any time (lend.only_stoppable)",
        why.team);
  }

  std::string operator()(const reason::EarmarkedForAnother& why) const {
    return fmt::format("the GPUs that it could have are earmarked for job {}{}, and it would not be gone by then",
                       phrasing->job_name(why.job), until(why.until));
  }

  std::string operator()(const reason::NodesClosed& why) const {
    constexpr std::array outages{"drained", "closed for maintenance", "down"};
    const auto* reservation = std::get_if<std::string>(&why.cause);
    const std::string state = reservation != nullptr
                                  ? fmt::format("reserved for another team ({})", *reservation)
                                  : outages.at(static_cast<std::size_t>(std::get<OutageKind>(why.cause)));
    GpuCounts others;
    add_closed(why.others, others);
    std::string rest = counts_in_words(others);
    if (!rest.empty()) rest.insert(0, "; among the other GPUs that it could use are ");
    if (why.closed.from <= phrasing->now) {
      return fmt::format("it would fit if it could use {}{}, which is {}{}{}",
                         why.nodes_needed > 1 ? fmt::format("{} closed nodes, such as ", why.nodes_needed) : "",
                         why.node, state, until(why.closed.until), rest);
    }
    return fmt::format("it would fit on {}, but {} before that is {} at {}{}", why.node,
                       why.for_lack_of_saves ? "it cannot save, and might not finish" : "could not be gone", state,
                       at(why.closed.from), rest);
  }

  std::string operator()(const reason::CapacityTaken& why) const {
    if (why.taken.gpus == Gpus{}) {
      return fmt::format("it would fit on {}, but CPUs or memory there are in use outside allot", why.node);
    }
    return fmt::format("it would fit on {}, but {} there {} failed or in use outside allot", why.node,
                       in_words(why.taken.gpus), why.taken.gpus == Gpus{1} ? "is" : "are");
  }

  std::string operator()(const reason::NoRoom& why) const {
    GpuCounts counts{
        {why.free, free_in_words(why)},
        {why.own_team, "used by its own team's runs"},
        {why.guaranteed, "guaranteed to other teams"},
        {why.fair_share, "used by teams that are not far enough over their fair share to give way"},
        {why.higher_tier, "used by a higher tier"},
        {why.non_preemptible, "used by non-preemptible runs"},
        {why.unsaved, "used by runs with unsaved work"},
        {why.too_large, "used by runs that are too large to preempt for so little, until it has waited longer"},
        {why.stoppable, "used by runs that it may preempt, which is not enough"},
        {why.taken, "failed or in use outside allot"},
    };
    add_closed(why.closed, counts);
    const std::string parts = counts_in_words(counts);
    const std::string_view lack =
        why.short_of_cpus_or_memory ? "too little CPU, memory or another resource is free" : "there is no room";
    if (parts.empty()) return fmt::format("{} on the nodes that it may use", lack);
    return fmt::format("{}; the GPUs that it could use are: {}", lack, parts);
  }

  std::string operator()(const reason::NoDomain& why) const {
    const std::string wish = why.segment ? fmt::format("each {} of its nodes", *why.segment) : "all its nodes";
    return fmt::format("it would fit, but not with {} in one {}; the most that any {} has free is {}{}", wish,
                       why.level, why.level, in_words(why.most_free),
                       why.until == never ? "" : fmt::format(", and from {} it takes any place", at(why.until)));
  }

  std::string operator()(const reason::NoSuitableNodes& /*unused*/) const {
    return "no node of the cluster as it is now can take it";
  }

  std::string operator()(const reason::Planned& why) const {
    if (why.start) return fmt::format("the plan for pool {} starts it at {}", why.pool, at(*why.start));
    return fmt::format(
        "the plan for pool {}, which reaches to {}, has no room for it: until then the GPUs that it could use go to "
        "services, to runs that it may not preempt, and to jobs that are worth more or came first",
        why.pool, at(why.horizon));
  }
};

struct ChangeInWords {
  std::string operator()(const Advice::MinRuntime& change) const { return "--min-runtime " + to_string(change.value); }
  std::string operator()(const Advice::TimeLimit& change) const { return "--time-limit " + to_string(change.value); }
  std::string operator()(const Advice::FewerGpus& change) const {
    return fmt::format("--gpus {}", to_string(change.value));
  }
  std::string operator()(const Advice::BestEffort& /*unused*/) const { return "--tier best-effort"; }
  std::string operator()(const Advice::Preemptible& /*unused*/) const { return "--preemptible true"; }
  std::string operator()(const Advice::Checkpoints& /*unused*/) const {
    return "--checkpoints (if it saves on SIGTERM)";
  }
};

std::string in_words(const Estimate& estimate, const Phrasing& phrasing) {
  const std::string time = time_in_words(estimate.start, phrasing);
  if (estimate.promised) return fmt::format("It starts by {}, unless a later job or an outage comes between.", time);
  return fmt::format(
      "It probably starts at {}{}.", time,
      estimate.lacks_durations ? ", or sooner if runs end: too few jobs have finished to say when they will" : "");
}

std::string_view in_words(Precedence precedence) {
  constexpr std::array<std::string_view, names<Precedence>.size()> words{
      "it is within its team's guarantee",
      "it is express",
      "it has a higher tier",
      "its team is further behind its fair share",
      "it has a higher priority",
      "it has an earlier deadline",
      "its user has fewer GPUs",
      "it has waited longer",
      "it is ahead of jobs that come first in this one's team",
      "it is a service's replica"};
  return words.at(static_cast<std::size_t>(precedence));
}

std::string_view in_words(PreemptionRule rule) {
  constexpr std::array<std::string_view, names<PreemptionRule>.size()> words{
      "best-effort runs give way to any charged job",
      "it was borrowing, and that job was within its team's guarantee",
      "that job has a higher tier",
      "that job was express, and this run was past its minimum",
      "that job's team was further behind its fair share, and this run was past its minimum",
      "that job has a higher priority in the team, and this run was past its minimum",
      "this run had overtaken that job, and was past its minimum",
      "this run was using GPUs that were earmarked for that job, and was past its minimum",
      "the pool's plan gave that job its GPUs, and this run was past its minimum",
      "that job is a replica of its team's service, and this run was past its minimum",
      "that job needed a whole node, and this run was past its minimum and had room on another"};
  return words.at(static_cast<std::size_t>(rule));
}

}  // namespace

std::string_view kind_of(const Reason& reason) {
  constexpr std::array<std::string_view, std::variant_size_v<Reason>> kinds{
      "on-hold",           "dependencies",     "array-full",       "budget-spent", "needs-guarantee", "at-limit",
      "victims-stopping",  "minimum-runtimes", "held-for-another", "nodes-closed", "capacity-taken",  "no-room",
      "no-suitable-nodes", "planned",          "not-ready",        "unsaved-work", "not-lent",        "no-domain"};
  return kinds.at(reason.index());
}

std::string in_words(const Reason& reason, const Phrasing& phrasing) {
  return std::visit(ReasonInWords{&phrasing}, reason);
}

std::string in_words(const Advice& advice) {
  const bool becomes_express = advice.express && std::holds_alternative<Advice::MinRuntime>(advice.change);
  const std::string_view start = becomes_express ? "be express, and start now" : "start now";
  return fmt::format("With {} this job would {}.", std::visit(ChangeInWords{}, advice.change),
                     advice.starts_now ? start : "be express");
}

std::string in_words(const Explanation& explanation, const Phrasing& phrasing) {
  std::vector<std::string> lines{fmt::format("It waits because {}.", in_words(explanation.reason, phrasing))};
  if (const std::size_t count = explanation.jobs_ahead; count > 0) {
    lines.push_back(fmt::format("{} {} ahead of it in the queue{}", count, count == 1 ? "job is" : "jobs are",
                                count > explanation.ahead.size() ? ", beginning with:" : ":"));
  }
  for (const JobAhead& ahead : explanation.ahead) {
    lines.push_back(fmt::format("  job {} ({}, {}): {}", phrasing.job_name(ahead.job), ahead.team, in_words(ahead.gpus),
                                in_words(ahead.because)));
  }
  if (const std::optional<Estimate>& estimate = explanation.estimate) {
    lines.push_back(in_words(*estimate, phrasing));
  } else if (std::holds_alternative<reason::CapacityTaken>(explanation.reason)) {
    lines.emplace_back("Nothing says when that will change; 'allot nodes' shows each GPU.");
  } else if (!std::holds_alternative<reason::OnHold>(explanation.reason) &&
             !std::holds_alternative<reason::NotReady>(explanation.reason)) {
    lines.emplace_back(
        "There is no estimate: its start is too far off, or too few jobs have finished to say when runs end.");
  }
  for (const Advice& advice : explanation.advice) lines.push_back(in_words(advice));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string why_stopped(const Run& run, const Phrasing& phrasing) {
  switch (run.outcome) {
    case Outcome::running:
    case Outcome::finished:
      return "";
    case Outcome::preempted:
    case Outcome::reclaimed:
      if (!run.gave_way) break;
      return fmt::format("{} for job {}: {}", name_of(run.outcome), phrasing.job_name(run.gave_way->to),
                         in_words(run.gave_way->rule));
    case Outcome::reserved:
      return "stopped because a reservation of its node opened or closed";
    case Outcome::limit:
      return "stopped because its team or user was over a limit that had fallen";
    case Outcome::budget:
      return "stopped because its team had spent its budget";
    case Outcome::drained:
      return "stopped because its node was drained or due for maintenance";
    case Outcome::idle:
      return "ended because all its GPUs were idle for too long";
    case Outcome::time_limit:
      return "ended at its time limit";
    case Outcome::node_failed:
      return "lost when its node or one of its GPUs failed";
    case Outcome::cancelled:
      return "cancelled";
    case Outcome::drilled:
      return "stopped for a drill";
    case Outcome::refused:
      return "taken back before it began";
    case Outcome::scaled:
      return "stopped because its service no longer needed it";
  }
  return std::string{name_of(run.outcome)};
}

}  // namespace allot
