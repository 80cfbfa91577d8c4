#include "cli/offline/review/comparison.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "formats/plural.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"

namespace allot::cli {
namespace {

using review::Fate;
using review::Fates;
using review::range_of;
using review::TeamVerdict;
using review::Trial;
using review::Verdict;

std::string count_in_words(std::int64_t count) { return std::to_string(count); }

std::string costs_in_words(const Fates& fates, const Trial& trial) {
  if (!trial.currency) return "-";
  return range_of(fates, &Fate::cost).in_words([&](Cents cost) { return trial.currency->format(cost); });
}

std::string mean_delay_in_words(const Fate& fate) { return fate.delay ? roughly(fate.delay->mean) : "-"; }

std::string verdict_in_words(Verdict verdict) { return verdict == Verdict::same ? "" : std::string{name_of(verdict)}; }

std::string totals_side_by_side(const Trial& before, const Trial& after, const std::string& heading) {
  Table table{{"", "present", heading}};
  const auto row = [&](const char* label, const auto& figure, const auto& words) {
    table.add(
        {label, range_of(before.fates(), figure).in_words(words), range_of(after.fates(), figure).in_words(words)});
  };
  const auto row_if_any = [&](const char* label, const auto& figure, const auto& words) {
    const auto most = std::max(range_of(before.fates(), figure).high, range_of(after.fates(), figure).high);
    if (most > decltype(most){}) row(label, figure, words);
  };
  row("jobs finished", &Fate::finished, count_in_words);
  row_if_any("refused or cut short", &Fate::cut_short, count_in_words);
  for (const auto& [label, which] : {std::pair{"delay, mean", &Distribution::mean},
                                     {"delay, p90", &Distribution::p90},
                                     {"delay, p99", &Distribution::p99}}) {
    table.add({label, delays_in_words(before.fates(), which), delays_in_words(after.fates(), which)});
  }
  row("late guarantees", &Fate::late_guarantees, count_in_words);
  row("stops", &Fate::stops, count_in_words);
  row("GPU-hours of work lost", &Fate::lost, hours_in_words);
  row("GPU-hours delivered", &Fate::delivered, hours_in_words);
  row_if_any("GPU-hours that services lacked", &Fate::unmet, hours_in_words);
  if (before.currency || after.currency) {
    const auto cell = [](const Trial& trial) {
      return costs_in_words(trial.fates(), trial) + (trial.currency ? ' ' + trial.currency->code : "");
    };
    table.add({"cost", cell(before), cell(after)});
  }
  return table.render();
}

std::string teams_before_and_after(const Trial& before, const Trial& after, const review::Margin& margin,
                                   const std::string& heading) {
  const bool has_costs = before.currency || after.currency;
  const std::vector<std::string> headings{
      "team", "jobs", "mean delay", heading, "lost work", heading, has_costs ? "cost" : "GPU-hours", heading, ""};
  Table table{headings};
  const auto lost = [](const Fates& fates) { return range_of(fates, &Fate::lost).in_words(hours_in_words); };
  const auto amount = [&](const Fates& fates, const Trial& trial) {
    return has_costs ? costs_in_words(fates, trial) : range_of(fates, &Fate::delivered).in_words(hours_in_words);
  };
  std::string harms;
  for (const TeamVerdict& team : review::verdicts(before, after, margin)) {
    table.add({team.team, std::to_string(team.before.front().jobs), delays_in_words(team.before),
               delays_in_words(team.after), lost(team.before), lost(team.after), amount(team.before, before),
               amount(team.after, after), verdict_in_words(team.verdict)});
    if (team.harm) harms += fmt::format("  {}: {}\n", printable(team.team), *team.harm);
  }
  return table.render() + (harms.empty() ? "" : "\nWhat gets worse:\n" + harms);
}

std::string overall_in_words(const Trial& before, const Trial& after, const review::Margin& margin) {
  const auto from = range_of(before.fates(), &Fate::mean_delay);
  const auto to = range_of(after.fates(), &Fate::mean_delay);
  if (!margin.shows_rise(from, to) && !margin.shows_rise(to, from))
    return "No change in the mean delay of all jobs stands out.";
  return fmt::format("The mean delay of all jobs {} from {} to {}.", to.lies_above(from) ? "rises" : "falls",
                     roughly(from.median), roughly(to.median));
}

Json fate_as_json(const Fate& fate) {
  return {{"jobs", fate.jobs},
          {"finished", fate.finished},
          {"cut_short", fate.cut_short},
          {"delay", distribution_as_json(fate.delay)},
          {"guaranteed_jobs", fate.guarantees.of},
          {"guaranteed_jobs_late", fate.late_guarantees()},
          {"stops", fate.stops},
          {"lost_gpu_hours", in_hours(fate.lost)},
          {"delivered_gpu_hours", in_hours(fate.delivered)},
          {"owed_gpu_hours", in_hours(fate.fair_share)},
          {"unmet_gpu_hours", in_hours(fate.unmet)}};
}

/// Those of the jobs as they came, and the ends of each range.
Json fates_as_json(const Fates& fates, const Trial& trial) {
  const auto ends = [&](const auto& figure, const auto& number) {
    const auto range = range_of(fates, figure);
    return Json{{"low", number(range.low)}, {"median", number(range.median)}, {"high", number(range.high)}};
  };
  const auto money = [&](Cents cost) { return trial.currency ? Json(trial.currency->in_units(cost)) : Json{}; };
  Json json = fate_as_json(fates.front());
  json["cost"] = money(fates.front().cost);
  json["currency"] = trial.currency ? Json(trial.currency->code) : Json{};
  json["ranges"] = {{"mean_delay", ends(&Fate::mean_delay, [](Duration delay) { return in_seconds(delay); })},
                    {"cut_short", ends(&Fate::cut_short, std::identity{})},
                    {"guaranteed_jobs_late", ends(&Fate::late_guarantees, std::identity{})},
                    {"stops", ends(&Fate::stops, std::identity{})},
                    {"lost_gpu_hours", ends(&Fate::lost, in_hours)},
                    {"delivered_gpu_hours", ends(&Fate::delivered, in_hours)},
                    {"unmet_gpu_hours", ends(&Fate::unmet, in_hours)},
                    {"cost", ends(&Fate::cost, money)}};
  return json;
}

}  // namespace

std::string period_in_words(const Span& span, const Zone& zone) {
  using std::chrono::seconds;
  return fmt::format("from {} until {}", zone.format(floor<seconds>(span.from)),
                     zone.format(ceil<seconds>(span.until)));
}

bool has_nothing(const Trial& trial) { return trial.teams.empty(); }

std::string delays_in_words(const Fates& fates, Duration Distribution::* which) {
  if (!fates.front().delay) return "-";
  return range_of(fates, [&](const Fate& fate) { return fate.delay.value_or(Distribution{}).*which; })
      .in_words(roughly);
}

std::string tally_in_words(const Trial& before, const Trial& after, const review::Margin& margin) {
  const std::vector<TeamVerdict> teams = review::verdicts(before, after, margin);
  const auto count = [&](Verdict verdict) { return std::ranges::count(teams, verdict, &TeamVerdict::verdict); };
  const auto gain = count(Verdict::gains);
  const auto lose = count(Verdict::loses);
  return fmt::format("{} gain{} and {} lose{}{}", counted(gain, "team"), gain == 1 ? "s" : "", lose,
                     lose == 1 ? "s" : "",
                     count(Verdict::mixed) == 0 ? "" : fmt::format(", with {} mixed", count(Verdict::mixed)));
}

std::string comparison_as_text(const Trial& before, const Trial& after, const review::Margin& margin,
                               const std::string& heading) {
  return fmt::format("{}\n{}\n{}\n{}, by more than chance, {}% and {}.\n", totals_side_by_side(before, after, heading),
                     teams_before_and_after(before, after, margin, heading), overall_in_words(before, after, margin),
                     tally_in_words(before, after, margin), margin.percent, to_string(margin.time));
}

Json comparison_as_json(const Trial& before, const Trial& after, const review::Margin& margin) {
  Json teams = Json::object();
  for (const TeamVerdict& team : review::verdicts(before, after, margin)) {
    teams[team.team] = {{"before", fates_as_json(team.before, before)},
                        {"after", fates_as_json(team.after, after)},
                        {"verdict", name_of(team.verdict)},
                        {"harm", team.harm ? Json(*team.harm) : Json{}}};
  }
  return {{"from", in_seconds(before.span.from)},
          {"until", in_seconds(std::max(before.span.until, after.span.until))},
          {"before", fates_as_json(before.fates(), before)},
          {"after", fates_as_json(after.fates(), after)},
          {"verdict", name_of(review::verdict_on("", before, after, margin).verdict)},
          {"teams", teams}};
}

std::string fidelity_as_text(const std::optional<review::Fidelity>& fidelity, const Trial& baseline,
                             const Subject& subject) {
  std::string text;
  if (fidelity) {
    text = fmt::format(
        "Under the present policy, the replay starts {} of {} within {}% or {} of the real wait.\n"
        "Its mean delay is {} and its GPU-hours {}, against {} and {} in reality.\n",
        fidelity->on_time, counted(fidelity->started, "job"), subject.margin.percent, to_string(subject.margin.time),
        mean_delay_in_words(baseline.all), hours_in_words(baseline.all.delivered), mean_delay_in_words(fidelity->real),
        hours_in_words(fidelity->real.delivered));
    if (baseline.all.cut_short > 0) {
      text += fmt::format("It refuses or cuts short {}.\n", counted(baseline.all.cut_short, "job"));
    }
    if (!fidelity->is_close) text += "That is not close, so take the replays' figures as a rough guide.\n";
  }
  for (const std::string& note : subject.notes) text += fmt::format("  {}\n", printable(note));
  for (const std::string& note : subject.method()) text += fmt::format("  {}\n", note);
  return "\nHow true the replay is\n" + text;
}

Json fidelity_as_json(const std::optional<review::Fidelity>& fidelity, const Subject& subject) {
  Json json{{"margin", {{"percent", subject.margin.percent}, {"time", in_seconds(subject.margin.time)}}},
            {"fidelity", nullptr},
            {"repeats", subject.replays},
            {"assumed", subject.inputs.assumption().as_json()},
            {"method", subject.method()},
            {"notes", subject.notes}};
  if (fidelity) {
    json["fidelity"] = {{"started", fidelity->started},
                        {"on_time", fidelity->on_time},
                        {"is_close", fidelity->is_close},
                        {"real", fate_as_json(fidelity->real)}};
    json["fidelity"]["real"]["lost_gpu_hours"] = nullptr;  // A trace has only the work that was kept.
  }
  return json;
}

}  // namespace allot::cli
