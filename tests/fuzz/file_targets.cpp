#include <array>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>

#include "formats/cluster_file.hpp"
#include "formats/csv.hpp"
#include "formats/demand_file.hpp"
#include "formats/gzip.hpp"
#include "formats/jobs_file.hpp"
#include "formats/needs_file.hpp"
#include "formats/notation/readings.hpp"
#include "formats/plan_file.hpp"
#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_editor.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/policy/price_values.hpp"
#include "formats/real_runs.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "fuzz/targets.hpp"
#include "model/policy_checks.hpp"
#include "slurm_output/accounts.hpp"
#include "slurm_output/import/conversion.hpp"
#include "slurm_output/sinfo.hpp"

namespace allot::fuzz {
namespace {

using Text = std::string_view;

const Zone& berlin() {
  static const Zone zone = parse_zone("Europe/Berlin");
  return zone;
}

std::string decoded(Text bytes) { return decode_text(std::string{bytes}, "file"); }

/// For reading what allot itself has written, where a refusal is a bug.
template <typename Read>
auto without_fail(const Read& read) {
  try {
    return read();
  } catch (const BadInput& mistake) {
    throw std::logic_error{std::string{"allot refuses its own output: "} + mistake.what()};
  }
}

void a_duration(Text text) {
  const Duration duration = parse_duration(text);
  ensure(without_fail([&] { return parse_duration(to_string(duration)); }) == duration, "a duration reads back");
}

void a_time(Text text) {
  const Time time = parse_time(text, berlin(), Time{});
  if (time < Time{}) return;
  ensure(without_fail([&] { return parse_time(format_seconds(time), {}); }) == time, "a time reads back");
}

void some_days(Text text) {
  const Window window{.days = parse_days(text)};
  if (window.days.all()) return;
  ensure(without_fail([&] { return parse_days(format_window(window, {})); }) == window.days, "days read back");
}

void a_price(Text text) { parse_price(text, 1'000'000); }

void a_month(Text text) { std::ignore = parse_month(text, berlin(), Time{}).name(); }

template <auto parse>
void only(Text text) {
  std::ignore = parse(text);
}

void values(Text text) {
  ensure(printable(printable(text)) == printable(text), "printable text stays as it is");
  std::ignore = std::tuple{in_quotes(text), number_readings(text), duration_readings(text), time_readings(text)};
  read_as_any(text,
              {a_duration, a_time, some_days, only<parse_hours>, only<parse_priority>, only<parse_cpus>,
               only<parse_memory>, only<parse_gpu_hours>, only<parse_bool>, only<parse_demand>, a_price, a_month});
}

void packed(Text bytes) {
  // The first line names the encoding.
  const std::size_t end = std::min(bytes.find('\n'), bytes.size());
  const TextEncoding encoding{parse_encoding(bytes.substr(0, end))};
  bytes.remove_prefix(std::min(end + 1, bytes.size()));
  const std::string text =
      decode_text(is_gzip(bytes) ? gunzip(bytes, "file", 1 << 16) : std::string{bytes}, "file", encoding);
  ensure(text.find('\0') == std::string::npos, "text has no zero byte");
}

void table(Text bytes) {
  const std::string text = decoded(bytes);
  constexpr std::array<Text, 1> required{"a"};
  for (CsvReader csv{text, "file", required}; csv.next();) {
    const std::string& cell = csv.cells().front();
    const std::string written = "a,b\nx," + csv_cell(cell);
    CsvReader again{written, "file", required};
    ensure(without_fail([&] { return again.next(); }) && again.cells()[1] == cell, "a cell reads back");
  }
}

constexpr Notation all_said{DateNotation::day_numbers, DecimalMark::comma, DurationNotation::minutes_seconds};

void jobs_in(Text text, const Notation& notation) {
  parse_real_runs(text, "file", berlin(), parse_jobs(text, "file", berlin(), notation).jobs, notation);
}

void jobs(Text bytes) {
  read_as_any(decoded(bytes), {[](Text text) { jobs_in(text, {}); }, [](Text text) { jobs_in(text, all_said); }});
}

void demand(Text bytes) {
  for (const DemandRecord& record : parse_demand_file(decoded(bytes), "file", berlin())) {
    for (const auto& [span, amount] : record.stretches) ensure(span.from < span.until && amount >= 0, "demand lasts");
  }
}

void inventory(Text bytes) { parse_needs(decoded(bytes), "file", {berlin(), Time{}}); }

void policy(Text text) {
  static const Cluster nodes =
      parse_cluster("nodes: [{name: h, count: 8, gpus: 8, model: H100}, {name: v, gpus: 4, data: vault}]", "", {});
  static const Policy before = parse_policy("teams: {a: {guarantee: 8}}", "");
  const Policy fitted = fit_to_cluster(parse_policy(text, "file"), nodes, "file");
  std::ignore = std::tuple{policy_warnings(fitted, &nodes, "file"), describe_changes(before, fitted)};
  ensure(describe_changes(fitted, fitted).empty(), "a policy does not differ from itself");
}

void policy_edit(Text text) {
  Policy wanted = parse_policy(text, "file");
  for (Team& team : wanted.teams) {
    team.share = 7 * one;
    for (AmountRule& rule : team.guarantee) rule.gpus = 64_gpus;
    team.guarantee.insert(team.guarantee.begin(), AmountRule{.gpus = 1_gpus, .pool = "other"});
  }
  rewrite_policy(text, wanted);
}

void cluster(Text text) { parse_cluster(text, "file", berlin()); }

void plan(Text text) { parse_problem(text, "file"); }

void sacct(Text bytes) {
  const slurm::Conversion done = slurm::convert({.sacct = {{"file", decoded(bytes)}}}, {.zone = berlin()});
  without_fail([&] {
    fit_to_cluster(parse_policy(done.policy_file, "policy"), parse_cluster(done.cluster_file, "cluster", {}), "policy");
    jobs_in(done.jobs_file, {});
  });
}

void sinfo(Text bytes) { slurm::read_sinfo({"file", decoded(bytes)}); }

void shares(Text bytes) { slurm::read_accounts({"file", decoded(bytes)}, "c"); }

void host_list(Text text) {
  const std::vector<std::string> nodes = slurm::expand_nodes(text, 200);
  const std::string list = slurm::compress_nodes(nodes);
  if (slurm::is_absent(list)) return;
  const std::vector<std::string> again = without_fail([&] { return slurm::expand_nodes(list); });
  ensure(std::set(nodes.begin(), nodes.end()) == std::set(again.begin(), again.end()), "a list of nodes reads back");
}

void slurm_values(Text text) {
  read_as_any(text, {only<slurm::parse_time_span>, only<slurm::parse_memory>, only<slurm::parse_tres>});
}

constexpr auto targets_of_files = std::to_array<Target>({
    {"values", values},
    {"text", packed},
    {"csv", table},
    {"jobs", jobs},
    {"demand", demand},
    {"inventory", inventory},
    {"policy", policy},
    {"policy-edit", policy_edit},
    {"cluster", cluster},
    {"plan", plan},
    {"sacct", sacct},
    {"sinfo", sinfo},
    {"shares", shares},
    {"host-list", host_list},
    {"slurm-values", slurm_values},
});

}  // namespace

std::span<const Target> file_targets() { return targets_of_files; }

}  // namespace allot::fuzz
