#include "reports/period/report.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "model/errors.hpp"
#include "model/lost_work.hpp"
#include "reports/fair_share.hpp"
#include "reports/period/promptness.hpp"
#include "reports/period/stretches.hpp"
#include "reports/served.hpp"

namespace allot {
namespace {

/// Each with the most GPUs that its jobs have.
constexpr auto job_sizes = std::to_array<std::pair<Gpus, std::string_view>>({{0_gpus, "0"},
                                                                             {Gpus::of_hundredths(99), "0.01-0.99"},
                                                                             {1_gpus, "1"},
                                                                             {7_gpus, "2-7"},
                                                                             {8_gpus, "8"},
                                                                             {31_gpus, "9-31"},
                                                                             {127_gpus, "32-127"},
                                                                             {no_limit, "128+"}});

/// The time in which submissions, ends and stops count. It takes in its end if no later period can have that.
Span counted_span(const History& history, const ReportQuery& query) {
  const bool is_last = query.counts_later_events || history.span.until == history.known_until;
  return {history.span.from, is_last ? history.known_until + Duration{1} : history.span.until};
}

class ReportMaker {
 public:
  ReportMaker(const History& history, const ReportQuery& query) : history_{history}, query_{query} {}

  Report make() && {
    const std::vector<Promptness> promptness = promptness_of_jobs(history_, counted_, query_.stop_cost);
    for (std::size_t place = 0; place < promptness.size(); ++place) add_job(history_.jobs[place], promptness[place]);
    for (const HistoryRun& recorded : history_.runs) add_run(recorded);
    for (const DemandRecord& demand : history_.demand) add_demand(demand);
    add_lending();
    add_fair_share();

    const SupplyOverTime supply = supply_of(history_, history_.span);
    report_.capacity = supply.capacity.during(history_.span);
    report_.available = supply.available.during(history_.span);
    report_.total = total_.close("");
    for (const std::string& name : names_in_order()) {
      if (const auto found = rows_.find(name); found != rows_.end()) report_.rows.push_back(found->second.close(name));
    }
    report_.underused = underused_jobs(history_, query_.team);
    report_.restarting = restarting_jobs(history_, counted_, query_.team);
    return std::move(report_);
  }

 private:
  struct OpenRow : ReportRow {
    std::vector<Duration> waits;

    ReportRow close(const std::string& as) {
      name = as;
      wait = distribution_of(std::move(waits));
      return static_cast<const ReportRow&>(*this);
    }
  };

  [[nodiscard]] bool is_asked_for(const std::string& team) const {
    return query_.team.empty() || is_under(team, query_.team);
  }

  /// Those in which a team's figures count: the total and, if the rows are teams, its own and its ancestors'.
  std::vector<OpenRow*> rows_of(const std::string& team) {
    if (!is_asked_for(team)) return {};
    std::vector<OpenRow*> rows{&total_};
    if (query_.by != ReportBy::team) return rows;
    for (const std::string& level : team_and_ancestors(team)) {
      if (is_asked_for(level)) rows.push_back(&rows_[level]);
    }
    return rows;
  }

  /// `run` tells the pool, if the job has had one.
  std::vector<OpenRow*> rows_of(const JobRequest& job, const Run* run) {
    std::vector<OpenRow*> rows = rows_of(job.team);
    if (!rows.empty() && query_.by != ReportBy::team) rows.push_back(&rows_[row_name(job, run)]);
    return rows;
  }

  [[nodiscard]] std::string row_name(const JobRequest& job, const Run* run) const {
    switch (query_.by) {
      case ReportBy::team:
        return job.team;
      case ReportBy::user:
        return job.user;
      case ReportBy::job_class:
        return std::string{name_of(job.job_class)};
      case ReportBy::project:
        return job.project.get();
      case ReportBy::size:
        return std::string{std::ranges::lower_bound(job_sizes, job.resources.gpus, {}, [](const auto& size) {
                             return size.first;
                           })->second};
      case ReportBy::pool:
        break;
    }
    if (run != nullptr) return run->pool;
    if (!job.pools.empty()) return job.pools.front();
    return pools_.size() == 1 ? pools_.front() : "";
  }

  [[nodiscard]] std::vector<std::string> names_in_order() const {
    if (query_.by == ReportBy::team) return teams_in(history_);
    std::vector<std::string> in_order;
    if (query_.by == ReportBy::size) {
      for (const auto& [most, name] : job_sizes) in_order.emplace_back(name);
      return in_order;
    }
    for (const auto& [name, row] : rows_) in_order.push_back(name);
    std::ranges::stable_sort(in_order, std::greater{},
                             [this](const std::string& name) { return rows_.at(name).allocated; });
    return in_order;
  }

  void add_job(const HistoryJob& job, const Promptness& promptness) {
    const Span wanted = wanted_during(history_, job);
    const bool is_new = lies_in(counted_, job.submitted);
    const bool has_ended = job.ended && lies_in(counted_, *job.ended);
    if (!is_new && !has_ended && length_of(common(wanted, history_.span)) == Duration{}) return;
    wanted_[job.request.team].add(wanted, job.request.resources.gpus);
    for (OpenRow* row : rows_of(job.request, promptness.first_run)) {
      report_.has_data = true;
      if (!job.request.service.empty()) continue;
      if (is_new) ++row->jobs;
      if (has_ended && job.state == JobState::finished) ++row->finished;
      if (has_ended && job.state == JobState::failed) ++row->failed;
      if (promptness.wait) row->waits.push_back(*promptness.wait);
      row->guarantees.add(promptness.punctuality.of_guarantee);
      row->bursts.add(promptness.punctuality.of_burst);
      row->deadlines.add(promptness.deadline_was_met);
    }
  }

  void add_run(const HistoryRun& recorded) {
    const Run& run = recorded.run;
    const Duration time = length_of(common(held_during(run), history_.span));
    const bool is_new = lies_in(counted_, run.start);
    const std::optional<Time> cut_short =
        run.outcome == Outcome::node_failed ? run.stop.value_or(held_during(run).until) : run.stop;
    const bool was_stopped = cut_short && lies_in(counted_, *cut_short) && run.outcome != Outcome::cancelled &&
                             run.outcome != Outcome::scaled && run.outcome != Outcome::refused &&
                             run.outcome != Outcome::finished;
    if (time == Duration{} && !is_new && !was_stopped) return;

    const Activity activity = activity_during(recorded, history_.span);
    const GpuTime lost = run.gpus() * length_of(common(lost_during(run), history_.span));
    report_.allocated += run.gpus() * time;
    report_.lost += lost;
    report_.activity += activity;
    delivered_[run.team] += run.gpus() * time - lost;
    const Bytes memory = memory_of_each_gpu(run);
    for (OpenRow* row : rows_of(history_.job(run.job).request, &run)) {
      if (is_new) ++row->runs;
      row->allocated += run.gpus() * time;
      row->charged += run.gpus() * length_of(common(charged_during(run), history_.span));
      row->lost += lost;
      row->activity += activity;
      if (memory != plenty) {
        row->on_known_memory += run.gpus() * time;
        row->memory_allocated += static_cast<double>(memory) * in_hours(run.gpus() * time);
      }
      if (was_stopped) ++row->stops[run.outcome];
      if (was_stopped && run.outcome == Outcome::idle) row->idle_gpus_reclaimed += run.gpus();
    }
  }

  Bytes memory_of_each_gpu(const Run& run) {
    if (run.parts.empty()) return plenty;
    const auto [known, is_new] = memory_by_node_.try_emplace(run.parts.front().node, plenty);
    const Node* node = is_new ? history_.clusters.at(run.start).find(known->first) : nullptr;
    if (node != nullptr) known->second = node->gpu_memory;
    return known->second;
  }

  void add_demand(const DemandRecord& demand) {
    std::vector<const Run*> runs;
    for (const HistoryRun& recorded : history_.runs) {
      if (history_.job(recorded.run.job).request.service == demand.service) runs.push_back(&recorded.run);
    }
    for (const auto& [from, policy] : history_.policies.all) {
      const bool is_first = from == history_.policies.all.front().from;
      const Span era =
          common(history_.span, {is_first ? history_.span.from : from, history_.policies.next_change(from)});
      const auto service = std::ranges::find(policy.services, demand.service, &Service::name);
      if (service == policy.services.end()) continue;
      const ServiceFigures figures = figures_of(*service, demand.stretches, runs, era);
      for (OpenRow* row : rows_of(service->replica, runs.empty() ? nullptr : runs.front())) {
        row->service_demand += figures.demanded;
        row->service_demand_met += figures.served;
      }
    }
  }

  /// A parent's figures are its own, and not its children's sum: what one child lends to another stays inside it.
  void add_lending() {
    const auto add = [](OpenRow& row, const Lending& more) {
      if (!row.lending) row.lending.emplace();
      *row.lending += more;
    };
    for (const auto& [key, lending] : lending_in(history_)) {
      const auto& [team, pool] = key;
      if (!is_asked_for(team)) continue;
      const bool is_top = query_.team.empty() ? team.find('/') == std::string::npos : team == query_.team;
      if (is_top) add(total_, lending);
      if (is_top && query_.by == ReportBy::pool) add(rows_[pool], lending);
      if (query_.by == ReportBy::team) add(rows_[team], lending);
    }
  }

  void add_fair_share() {
    std::map<std::string, GpuTime> by_leaf;
    for (const auto& [span, policy, cluster] : steady_stretches(history_, history_.span)) {
      for (const auto& [team, fair_share] : fair_share_by_team(wanted_, span, *policy, *cluster))
        by_leaf[team] += fair_share;
    }
    for (const std::string& team : teams_in(history_)) {
      for (OpenRow* row : rows_of(team)) {
        if (!row->fair_share) row->fair_share.emplace();
        row->fair_share->fair_share += by_leaf[team];
        row->fair_share->delivered += std::min(by_leaf[team], delivered_[team]);
      }
    }
  }

  const History& history_;
  const ReportQuery& query_;
  Span counted_ = counted_span(history_, query_);
  std::vector<std::string> pools_ = history_.clusters.last().pools();
  Report report_{.by = query_.by};
  OpenRow total_;
  std::map<std::string, OpenRow> rows_;
  std::map<std::string, Level> wanted_;       ///< By leaf.
  std::map<std::string, GpuTime> delivered_;  ///< Likewise.
  std::map<std::string, Bytes> memory_by_node_;
};

}  // namespace

Report report_on(const History& history, const ReportQuery& query) {
  if (const std::vector<std::string> teams = teams_in(history);
      !query.team.empty() && std::ranges::count(teams, query.team) == 0) {
    throw BadInput{fmt::format("there is no team '{}' in that period; {}", query.team, suggest(query.team, teams))};
  }
  return ReportMaker{history, query}.make();
}

}  // namespace allot
