#include "cli/offline/review/subject.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include <fmt/core.h>

#include "review/variation.hpp"
#include "simulator/real_outcome.hpp"

namespace allot::cli {
namespace {

constexpr Duration usual_period = std::chrono::days{30};
/// Replayed ahead of the period, to fill the cluster and the teams' accounts.
constexpr Duration usual_lead_in = std::chrono::days{7};

void refuse_if_empty(Time from, Time until, const Zone& zone) {
  if (from < until) return;
  Arguments::refuse("from", fmt::format("{} is not before the end of the period, {}; give an earlier time",
                                        zone.format(from), zone.format(until)));
}

Subject subject_of(ReplayTexts texts, const Arguments& arguments) {
  Subject subject{.inputs = parse_inputs(texts, arguments, /*with_real_runs=*/true)};
  subject.policy = std::move(texts.policy);
  review::Margin& margin = subject.margin;
  margin.percent =
      arguments.parsed("margin", [](std::string_view text) { return parse_percent(text, 0); }).value_or(margin.percent);
  margin.time = arguments.duration("margin-time").value_or(margin.time);
  subject.replays = static_cast<int>(arguments.integer("repeats", 1, 100).value_or(subject.replays));
  return subject;
}

Subject subject_from_files(const Arguments& arguments) {
  Subject subject = subject_of(read_texts(arguments), arguments);
  const Zone& zone = subject.inputs.policy.zone;
  const Time last = subject.end();
  subject.inputs.counts_to_the_end = arguments.find("until") == "end";
  if (!subject.inputs.counts_to_the_end) subject.until = arguments.time_or_ago("until", zone, last);
  subject.from = arguments.time_or_ago("from", zone, last).value_or(Time{});
  if (arguments.has("from") && subject.until) refuse_if_empty(subject.from, *subject.until, zone);
  return subject;
}

Subject subject_from_server(const Arguments& arguments) {
  const Json history = fetch_history(arguments, usual_lead_in);
  const auto text = [&](const char* key) { return NamedText{fmt::format("the server's {}", key), history.at(key)}; };
  ReplayTexts texts{.policy = text("policy"), .cluster = text("cluster"), .jobs = text("jobs"), .is_in_force = true};
  if (!history.at("demand").is_null()) texts.demand = text("demand");
  Subject subject = subject_of(std::move(texts), arguments);
  subject.is_live = true;
  subject.from = time_of(history.at("from"));
  subject.until = time_of(history.at("until"));
  subject.notes = history.at("notes");
  return subject;
}

}  // namespace

review::Workload Subject::workload(Time begins, std::optional<Time> ends) const {
  review::Workload chosen{inputs.trace, inputs.options, begins, ends ? never : inputs.figures_until(), replays};
  chosen.options.demand = inputs.demand;
  chosen.options.until = ends;
  return chosen;
}

Time Subject::end() const {
  if (until || inputs.trace.empty()) return until.value_or(Time{});
  return std::ranges::max_element(inputs.trace, {}, &TraceJob::submit)->submit;
}

std::vector<std::string> Subject::method() const {
  std::vector<std::string> said{replays == 1 ? "each setting is replayed only once, so a difference may be chance"
                                             : fmt::format("each setting is replayed {} times, with arrivals up to {} "
                                                           "later; a change stands out only if the ranges do not meet",
                                                           replays, to_string(review::most_perturbation))};
  if (const Assumption assumed = inputs.assumption(); assumed.jobs > 0) said.push_back(assumed.in_words());
  if (!until && inputs.figures_until() != never)
    said.emplace_back("GPU-hours and costs end at the last arrival; --until end takes in the rest");
  return said;
}

std::optional<review::Fidelity> Subject::fidelity(const review::Workload& workload,
                                                  const review::Trial& baseline) const {
  if (inputs.real_runs.empty()) return std::nullopt;
  ReplayResult real = real_outcome(inputs.trace, inputs.real_runs, workload.options.until);
  return review::fidelity(review::appraise(std::move(real), workload, setting()), baseline, margin);
}

int parse_percent(std::string_view text, int least) {
  return static_cast<int>(parse_integer(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)), least, 1000));
}

std::vector<Option> subject_options() {
  std::vector<Option> options{
      {"from", "TIME", "When the period begins, or how long ago (30d on a server, and the first job of a file)"},
      {"until", "TIME", "When it ends, or how long ago (now on a server, and a file's last arrival); or 'end'"},
      {"repeats", "N",
       "How often each setting is replayed, with its arrivals perturbed, to tell a change from chance (5)"},
      {"margin", "PERCENT", "A team gains or loses if a figure moves by more than this (10)"},
      {"margin-time", "DURATION", "And by more than this (1m)"}};
  for (Option& option : replay_options(/*required=*/false)) {
    if (option.name != "strategy" && option.name != "until") options.push_back(std::move(option));
  }
  return options;
}

Subject read_subject(const Arguments& arguments) {
  const auto is_given = [&](const char* name) { return arguments.has(name); };
  const bool has_files = std::ranges::any_of(std::array{"cluster", "policy", "jobs", "demand"}, is_given);
  return has_files ? subject_from_files(arguments) : subject_from_server(arguments);
}

Json fetch_history(const Arguments& arguments, Duration lead_in) {
  Client client;
  const Time now = time_of(client.get("/status").at("time"));
  const Zone zone = client.zone();
  const std::optional<Time> until = arguments.time_or_ago("until", zone, now);
  const Time from = arguments.time_or_ago("from", zone, now).value_or(until.value_or(now) - usual_period);
  refuse_if_empty(from, std::min(until.value_or(now), now), zone);
  client::Query query{{"from", format_seconds(std::max(from - lead_in, Time{}))}};
  if (until) query["until"] = format_seconds(*until);
  Json history = client.get("/history", query);
  history["from"] = in_seconds(std::max(from, time_of(history.at("from"))));
  return history;
}

}  // namespace allot::cli
