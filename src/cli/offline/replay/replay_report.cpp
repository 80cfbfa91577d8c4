#include "cli/offline/replay/replay_report.hpp"

#include <array>
#include <functional>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/offline/accuracy_report.hpp"
#include "formats/plural.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"
#include "reports/reason_words.hpp"
#include "reports/replayed_history.hpp"

namespace allot::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string percent(GpuTime part, GpuTime whole, int decimals = 1) {
  return whole == GpuTime{} ? "-" : fmt::format("{:.{}f}%", 100 * in_hours(part) / in_hours(whole), decimals);
}

std::string figure(const std::optional<Distribution>& values, Duration Distribution::* which) {
  return values ? roughly(*values.*which) : "-";
}

bool has_reality(std::span<const Replayed> replays) { return !replays.front().strategy; }

bool has_both_extremes(std::span<const Replayed> replays) {
  return std::ranges::any_of(replays, &Replayed::is_other_extreme);
}

std::string_view key_of(const Replayed& replay) {
  if (replay.is_other_extreme) return "share-unsaved";
  return replay.strategy ? name_of(*replay.strategy) : "real";
}

/// What the reader must know to read the figures of these replays rightly.
std::vector<std::string> notes_on(std::span<const Replayed> replays) {
  std::vector<std::string> notes;
  const Replayed& last = replays.back();
  if (replays.size() > 1 && has_both_extremes(replays)) {
    notes.push_back(fmt::format("{} are replayed both ways: all save, and none does", last.assumption.whom()));
  } else if (last.assumption.jobs > 0) {
    notes.push_back(last.assumption.in_words());
  }
  if (std::ranges::any_of(replays, [](const Replayed& one) { return one.summary.period != one.summary.span; })) {
    notes.push_back(
        fmt::format("occupancy, GPU-hours and costs end at the last arrival, after {}; --until end takes in the rest",
                    roughly(last.summary.period.until - last.summary.period.from)));
  }
  return notes;
}

std::string late_guarantees(const Figures& figures) {
  return figures.guarantees.of == 0 ? "-" : fmt::format("{} of {}", figures.guarantees.missed(), figures.guarantees.of);
}

std::string_view heading(const Replayed& replay, std::span<const Replayed> all) {
  if (!replay.strategy) return "what happened";
  if (replay.is_other_extreme) return "allot, none saves";
  if (replay.strategy == StrategyKind::share && has_both_extremes(all)) return "allot, all save";
  if (replay.strategy == StrategyKind::share && has_reality(all)) return "what allot would have done";
  constexpr std::array<std::string_view, names<StrategyKind>.size()> headings{"allot", "one queue", "private",
                                                                              "private, shortest first"};
  return headings.at(static_cast<std::size_t>(*replay.strategy));
}

std::string overview(std::span<const Replayed> replays) {
  const auto across = [&](std::string label, const auto& cell) {
    std::vector<std::string> row{std::move(label)};
    for (const Replayed& replay : replays) row.emplace_back(cell(replay));
    return row;
  };
  Table table = replays.size() == 1 ? Table{} : Table{across("", [&](auto& one) { return heading(one, replays); })};
  const auto row = [&](std::string label, const std::function<std::string(const Figures&)>& cell) {
    table.add(across(std::move(label), [&](const Replayed& one) { return cell(one.summary.all); }));
  };
  const auto count_if_any = [&](std::string label, const std::function<std::size_t(const Figures&)>& count) {
    if (std::ranges::any_of(replays, [&](const Replayed& one) { return count(one.summary.all) > 0; })) {
      row(std::move(label), [&](const Figures& all) { return std::to_string(count(all)); });
    }
  };
  // A trace does not tell what its real stops cost.
  const auto part_of_held = [&](std::string label, GpuTime Figures::* part) {
    table.add(across(std::move(label), [&](const Replayed& one) {
      return one.strategy ? percent(one.summary.all.*part, one.summary.all.held, 2) : "unknown";
    }));
  };
  row("jobs finished", [](const Figures& all) { return std::to_string(all.finished); });
  count_if_any("jobs refused", &Figures::refused);
  count_if_any("jobs unfinished", [](const Figures& all) { return all.jobs - all.refused - all.finished; });
  count_if_any("jobs never started", &Figures::never_started);
  table.add(across("time taken", [](auto& one) { return roughly(one.summary.span.until - one.summary.span.from); }));
  table.add(across("occupancy", [](auto& one) { return fmt::format("{:.1f}%", 100 * one.summary.occupancy); }));
  row("wait, mean", [](const Figures& all) { return figure(all.wait, &Distribution::mean); });
  row("wait, p50", [](const Figures& all) { return figure(all.wait, &Distribution::p50); });
  row("wait, p90", [](const Figures& all) { return figure(all.wait, &Distribution::p90); });
  row("wait, p99", [](const Figures& all) { return figure(all.wait, &Distribution::p99); });
  row("delay with stops, mean", [](const Figures& all) { return figure(all.delay, &Distribution::mean); });
  row("late guarantees", late_guarantees);
  row("stops", [](const Figures& all) { return std::to_string(all.stops); });
  part_of_held("GPU time whose work was lost", &Figures::lost);
  part_of_held("GPU time stopping, restarting", &Figures::overhead);
  row("fair share delivered", [](const Figures& all) { return percent(all.fair_share_and_delivered, all.fair_share); });
  for (std::size_t i = 0; replays.size() > 1 && i < replays.back().services.size(); ++i) {
    table.add(across("unmet demand of " + replays.back().services[i].service, [&](const Replayed& one) {
      return one.strategy ? percent(one.services[i].unmet(), one.services[i].demanded, 2) : "-";
    }));
  }
  return table.render();
}

std::string services_of_one(const Replayed& replay) {
  if (replay.services.empty()) return "";
  Table table{{"service", "peak replicas", "starts", "GPU-hours", "demanded", "served", "unmet", "of demanded"}};
  for (const ServiceFigures& figures : replay.services) {
    table.add({figures.service, std::to_string(figures.peak), std::to_string(figures.starts),
               hours_in_words(figures.held), hours_in_words(figures.demanded), hours_in_words(figures.served),
               hours_in_words(figures.unmet()), percent(figures.unmet(), figures.demanded, 2)});
  }
  const bool forecasts = replay.strategy == StrategyKind::share;
  return "\n" + table.render() + (forecasts ? "\n" + accuracy_as_text(replay.forecasts) : "");
}

std::string teams_of_one(const Summary& summary) {
  Table table{{"team", "jobs", "mean wait", "p90 wait", "late guarantees", "stops", "lost work",
               "fair share (GPU-hours)", "delivered", "of fair share"}};
  for (const auto& [team, figures] : summary.teams) {
    table.add({team, std::to_string(figures.jobs), figure(figures.wait, &Distribution::mean),
               figure(figures.wait, &Distribution::p90), late_guarantees(figures), std::to_string(figures.stops),
               percent(figures.lost, figures.held, 2), hours_in_words(figures.fair_share),
               hours_in_words(figures.delivered), percent(figures.delivered, figures.fair_share, 0)});
  }
  return table.render();
}

std::string teams_side_by_side(std::span<const Replayed> replays) {
  std::vector<std::string> headings{"mean delay by team"};
  for (const Replayed& replay : replays) headings.emplace_back(heading(replay, replays));
  Table table{headings};
  for (std::size_t team = 0; team < replays.front().summary.teams.size(); ++team) {
    std::vector<std::string> row{replays.front().summary.teams[team].team};
    for (const Replayed& one : replays)
      row.push_back(figure(one.summary.teams[team].figures.delay, &Distribution::mean));
    table.add(std::move(row));
  }
  return table.render();
}

std::string teams_beside_reality(const Summary& real, const Summary& replayed) {
  Table table{{"team", "jobs", "GPU-hours", "mean wait was", "with allot", "p90 wait was", "with allot",
               "mean delay was", "with allot"}};
  for (std::size_t team = 0; team < real.teams.size(); ++team) {
    const Figures& was = real.teams[team].figures;
    const Figures& would = replayed.teams[team].figures;
    if (was.jobs == 0) continue;
    table.add({real.teams[team].team, std::to_string(was.jobs), hours_in_words(was.delivered),
               figure(was.wait, &Distribution::mean), figure(would.wait, &Distribution::mean),
               figure(was.wait, &Distribution::p90), figure(would.wait, &Distribution::p90),
               figure(was.delay, &Distribution::mean), figure(would.delay, &Distribution::mean)});
  }
  return table.render();
}

std::string by_team(std::span<const Replayed> replays) {
  if (replays.size() == 1) return teams_of_one(replays.front().summary) + services_of_one(replays.front());
  if (has_both_extremes(replays) || !has_reality(replays)) return teams_side_by_side(replays);
  return teams_beside_reality(replays[0].summary, replays[1].summary);
}

Json as_json(const Figures& figures, const Replayed& of) {
  const auto if_replayed = [&](GpuTime time) { return of.strategy ? Json(in_hours(time)) : Json{}; };
  return {{"jobs", figures.jobs},
          {"finished", figures.finished},
          {"refused", figures.refused},
          {"never_started", figures.never_started},
          {"wait", distribution_as_json(figures.wait)},
          {"delay", distribution_as_json(figures.delay)},
          {"guaranteed_jobs", figures.guarantees.of},
          {"guaranteed_jobs_late", figures.guarantees.missed()},
          {"stops", figures.stops},
          {"gpu_hours", in_hours(figures.charged)},
          {"delivered_gpu_hours", in_hours(figures.delivered)},
          {"owed_gpu_hours", in_hours(figures.fair_share)},
          {"held_gpu_hours", in_hours(figures.held)},
          {"lost_gpu_hours", if_replayed(figures.lost)},
          {"overhead_gpu_hours", if_replayed(figures.overhead)}};
}

Json as_json(const Replayed& replay) {
  const Summary& summary = replay.summary;
  Json json{{"strategy", key_of(replay)},
            {"from", in_seconds(summary.span.from)},
            {"until", in_seconds(summary.span.until)},
            {"figures_until", in_seconds(summary.period.until)},
            {"assumed", replay.assumption.as_json()},
            {"notes", notes_on({&replay, 1})},
            {"occupancy", summary.occupancy}};
  json.update(as_json(summary.all, replay));
  const Currency currency = replay.currency.value_or(Currency{});
  json["cost"] = currency.in_units(replay.bill.all.cost());
  json["currency"] = replay.currency ? Json(currency.code) : Json{};
  json["teams"] = Json::object();
  for (const auto& [team, figures] : summary.teams) {
    const auto dues = replay.bill.teams.find(team);
    json["teams"][team] = as_json(figures, replay);
    json["teams"][team]["cost"] = currency.in_units(dues == replay.bill.teams.end() ? 0 : dues->second.cost());
  }
  for (std::size_t i = 0; i < replay.services.size(); ++i) {
    const ServiceFigures& figures = replay.services[i];
    json["services"][figures.service] = {{"peak_replicas", figures.peak},
                                         {"starts", figures.starts},
                                         {"held_gpu_hours", in_hours(figures.held)},
                                         {"demanded_gpu_hours", in_hours(figures.demanded)},
                                         {"served_gpu_hours", in_hours(figures.served)},
                                         {"unmet_gpu_hours", in_hours(figures.unmet())},
                                         {"accuracy", accuracy_as_json(replay.forecasts[i].second)}};
  }
  json["refusals"] = Json::array();
  for (const auto& [job, reason] : replay.refusals) json["refusals"].push_back({{"job", job}, {"reason", reason}});
  return json;
}

struct HistoryLine {
  std::string_view kind;
  std::string text;
};

struct EventPhraser {
  Phrasing phrasing;

  HistoryLine operator()(const Explanation& why) const { return {kind_of(why.reason), in_words(why, phrasing)}; }
  HistoryLine operator()(const Reason& why) const {
    return {kind_of(why), fmt::format("It now waits because {}.", in_words(why, phrasing))};
  }
  HistoryLine operator()(const JobHistory::Started& started) const {
    std::vector<std::string> nodes;
    nodes.reserve(started.run.parts.size());
    for (const Part& part : started.run.parts) nodes.push_back(part.node);
    return {"started", fmt::format("Run {} starts on {}.", started.run.attempt, fmt::join(nodes, ", "))};
  }
  HistoryLine operator()(const JobHistory::Ended& ended) const {
    const std::string why = why_stopped(ended.run, phrasing);
    return {name_of(ended.run.outcome),
            fmt::format("Run {} {}.", ended.run.attempt, why.empty() ? "finishes" : "was " + why)};
  }
};

HistoryLine line_of(const JobHistory& history, const JobHistory::Event& event, std::span<const TraceJob> trace,
                    const Zone& zone) {
  const auto name = [&](JobId id) { return printable(job_name(id, trace, history.replicas)); };
  return std::visit(EventPhraser{{zone, event.time, name}}, event.what);
}

std::string fate_of(const JobHistory& history) {
  if (history.job.refusal) return fmt::format("It was refused: {}.", printable(*history.job.refusal));
  if (history.job.state == JobState::cancelled)
    return "It ended because a job that it was to run after did not finish.";
  if (history.events.empty()) return "The replay ends before it is submitted.";
  return history.job.ended ? "" : fmt::format("It is still {} when the replay ends.", name_of(history.job.state));
}

}  // namespace

std::string hours_in_words(GpuTime time) {
  return fmt::format("{:.{}f}", in_hours(time), in_hours(time) < 100 ? 1 : 0);
}

Json distribution_as_json(const std::optional<Distribution>& values) {
  if (!values) return nullptr;
  return {{"mean", in_seconds(values->mean)},
          {"p50", in_seconds(values->p50)},
          {"p90", in_seconds(values->p90)},
          {"p99", in_seconds(values->p99)}};
}

std::string replays_as_text(std::span<const Replayed> replays, const Cluster& cluster, const Zone& zone) {
  const Summary& first = replays.front().summary;
  const bool alone = replays.size() == 1;
  std::string notes;
  for (const std::string& note : notes_on(replays)) notes += fmt::format("Note: {}\n", note);
  return fmt::format("{} on {} from {}{}\n{}\n{}\n{}", counted(first.all.jobs, "job"), in_words(cluster.gpus()),
                     zone.format(first.span.from), alone ? fmt::format(", strategy {}", key_of(replays.front())) : "",
                     notes, overview(replays), by_team(replays));
}

std::string replays_as_json(std::span<const Replayed> replays) {
  if (replays.size() == 1) return as_json(replays.front()).dump(2) + "\n";
  Json by_strategy;
  for (const Replayed& replay : replays) by_strategy[std::string{key_of(replay)}] = as_json(replay);
  return by_strategy.dump(2) + "\n";
}

std::string job_history_as_text(const JobHistory& history, std::span<const TraceJob> trace, const Zone& zone) {
  const JobResult& job = history.job;
  std::string text = fmt::format("Job {} of team {} asks for {} at {}.\n", printable(trace[number(job.id) - 1].id),
                                 printable(job.team), in_words(job.gpus), zone.format(job.submitted));
  constexpr std::size_t margin = 21;
  for (const JobHistory::Event& event : history.events) {
    const std::string lines =
        absl::StrReplaceAll(line_of(history, event, trace, zone).text, {{"\n", '\n' + std::string(margin, ' ')}});
    text += fmt::format("{:{}}{}\n", zone.format(event.time), margin, lines);
  }
  const std::string fate = fate_of(history);
  return fate.empty() ? text : text + fate + "\n";
}

std::string job_history_as_json(const JobHistory& history, std::span<const TraceJob> trace, const Zone& zone) {
  Json events = Json::array();
  for (const JobHistory::Event& event : history.events) {
    const HistoryLine line = line_of(history, event, trace, zone);
    events.push_back({{"time", in_seconds(event.time)}, {"kind", line.kind}, {"text", line.text}});
    if (const auto* why = std::get_if<Explanation>(&event.what); why != nullptr && why->estimate) {
      events.back()["estimate"] = {{"start", in_seconds(why->estimate->start)}, {"bound", why->estimate->promised}};
    }
  }
  const Json json{{"job", trace[number(history.job.id) - 1].id},
                  {"state", history.job.refusal ? "refused" : name_of(history.job.state)},
                  {"refusal", history.job.refusal ? Json(*history.job.refusal) : Json{}},
                  {"events", events}};
  return json.dump(2) + "\n";
}

}  // namespace allot::cli
