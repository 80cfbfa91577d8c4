#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/framework/command.hpp"
#include "cli/framework/file_options.hpp"
#include "cli/framework/shell_word.hpp"
#include "formats/files.hpp"
#include "formats/plural.hpp"
#include "formats/text.hpp"
#include "os/capture.hpp"
#include "os/process.hpp"
#include "slurm_output/accounts.hpp"
#include "slurm_output/import/conversion.hpp"
#include "slurm_output/sacct.hpp"
#include "slurm_output/sinfo.hpp"

namespace allot::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using slurm::Conversion;
using slurm::Source;
using slurm::Tally;

constexpr Duration default_period = std::chrono::days{30};

struct Paths {
  fs::path folder;
  std::string cluster = folder / "cluster.yaml";
  std::string policy = folder / "policy.yaml";
  std::string jobs = folder / "jobs.csv";
};

/// sacct prints the time of the machine that it runs on, which is most often this one.
Zone zone_of_this_machine() {
  const Environment environment = os::environment();
  std::error_code ignored;
  std::string name =
      environment.contains("TZ") ? environment.at("TZ") : fs::read_symlink("/etc/localtime", ignored).string();
  constexpr std::string_view folder = "zoneinfo/";
  if (const std::size_t at = name.rfind(folder); at != std::string::npos) name.erase(0, at + folder.size());
  return Zone::named(name.substr(name.starts_with(':') ? 1 : 0)).value_or(Zone{});
}

Time parse_start(std::string_view text, const Zone& zone, Time now) {
  const bool is_length = !text.empty() && std::string_view{"smhdw"}.find(text.back()) != std::string_view::npos;
  return is_length ? std::max(now - parse_duration(text), Time{}) : parse_time(text, zone);
}

/// What one of Slurm's commands prints, whatever formats and filters the user's environment asks of it.
Source ask_slurm(std::vector<std::string> command) {
  Environment environment = os::environment();
  std::erase_if(environment,
                [](const auto& item) { return item.first.starts_with("SINFO_") || item.first.starts_with("SACCT_"); });
  environment["SLURM_TIME_FORMAT"] = "%s";
  environment["TZ"] = "UTC";
  const std::string program = command.front();
  os::Invocation invocation;
  invocation.arguments = std::move(command);
  invocation.patience = std::chrono::minutes{30};
  invocation.environment = std::move(environment);
  os::Captured done = os::capture(invocation);
  if (done.timed_out)
    throw std::runtime_error{fmt::format("{} did not answer in {}", program, to_string(invocation.patience))};
  if (done.status != 0) throw std::runtime_error{fmt::format("{} failed: {:.500}", program, trim(done.errors))};
  return {program + "'s output", std::move(done.output)};
}

Source ask_sacct(Time since) {
  std::string start = Zone{}.format(std::chrono::floor<std::chrono::seconds>(since));
  std::ranges::replace(start, ' ', 'T');
  try {
    return ask_slurm({"sacct", "--allusers", "--duplicates", "--allocations", "--parsable2", "--noconvert",
                      "--starttime=" + start, "--endtime=now", fmt::format("--format={}", slurm::sacct_columns)});
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    throw BadInput{
        fmt::format("there is no sacct here. Run this on the cluster, or name a file that was made there with\n"
                    "  sacct -aDXP -S now-30days -o {} > sacct.txt",
                    slurm::sacct_columns)};
  }
}

Source read_export(const Arguments& arguments, const std::string& path) {
  return {file_name(path), read_text(path, encoding_of(arguments, path), max_csv_bytes)};
}

/// A file if one is named. Otherwise, in a live import, what Slurm says: the jobs are worth having even if that fails.
std::optional<Source> obtain(const Arguments& arguments, std::string_view flag, std::vector<std::string> command,
                             std::vector<std::string>& failures) {
  if (const auto path = arguments.find(flag)) return read_export(arguments, *path);
  if (arguments.has("FILE")) return std::nullopt;
  try {
    return ask_slurm(std::move(command));
  } catch (const std::runtime_error& error) {
    failures.emplace_back(error.what());
    return std::nullopt;
  }
}

Conversion convert(const Arguments& arguments) {
  const Time now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  slurm::ConversionOptions options;
  options.zone = arguments.parsed("timezone", parse_zone).value_or(zone_of_this_machine());
  options.since =
      arguments.parsed("since", [&](std::string_view text) { return parse_start(text, options.zone, now); });
  options.checkpoints = arguments.has("checkpoints");
  for (const std::string& list : arguments.all("partition")) {
    for (const std::string_view name : split(list, ",")) options.partitions.emplace_back(name);
  }
  slurm::Exports exports;
  for (const std::string& path : arguments.all("FILE")) exports.sacct.push_back(read_export(arguments, path));
  if (exports.sacct.empty()) {
    options.since = options.since.value_or(now - default_period);
    exports.sacct.push_back(ask_sacct(*options.since));
  }
  std::vector<std::string> failures;
  exports.sinfo = obtain(arguments, "sinfo",
                         {"sinfo", "--all", "--Node", fmt::format("--format={}", slurm::sinfo_columns)}, failures);
  exports.shares =
      obtain(arguments, "shares",
             {"sacctmgr", "--parsable2", "show", "associations", std::string{slurm::sacctmgr_columns}}, failures);
  Conversion done = slurm::convert(exports, options);
  done.remarks.notes.insert(done.remarks.notes.begin(), failures.begin(), failures.end());
  if (arguments.has("FILE") && !arguments.has("timezone")) {
    done.remarks.notes.push_back(fmt::format(
        "The cluster's clock is taken to be this machine's, {}. --timezone names another.", options.zone.name()));
  }
  return done;
}

std::string next_command(const Paths& paths) {
  return fmt::format("allot simulate --compare --cluster {} --policy {} --jobs {}", shell_word(paths.cluster),
                     shell_word(paths.policy), shell_word(paths.jobs));
}

std::string as_text(std::string_view heading, const Tally& tally) {
  if (tally.entries().empty()) return "";
  std::string text = fmt::format("\n{}:\n", heading);
  for (const auto& [what, first, count] : tally.entries()) {
    text +=
        fmt::format("{:>9}  {}{}\n", count, what, first.empty() ? "" : fmt::format(" (first: {})", printable(first)));
  }
  return text;
}

std::string as_text(const Conversion& done, const Paths& paths) {
  const auto count = [](std::size_t size) { return static_cast<std::int64_t>(size); };
  std::string text = fmt::format(
      "{}: {}, {:.1f} GPU-hours, from {} to {} {}\n{}: {} on {}\n{}: {}\n", printable(paths.jobs),
      counted(count(done.jobs), "job"), in_hours(done.gpu_time), done.zone.format(done.span.from),
      done.zone.format(done.span.until), done.zone.name(), printable(paths.cluster), counted(done.gpus.count(), "GPU"),
      counted(count(done.nodes), "node"), printable(paths.policy), counted(count(done.teams), "team"));
  text += as_text("Skipped", done.remarks.skipped) + as_text("Jobs that were adapted", done.remarks.adapted);
  if (!done.remarks.notes.empty()) text += "\nNotes:\n";
  for (const std::string& note : done.remarks.notes) text += fmt::format("  - {}\n", printable(note));
  return fmt::format("{}\nTo see what allot would have done, run:\n  {}\n", text, printable(next_command(paths)));
}

Json as_json(const Tally& tally) {
  Json list = Json::array();
  for (const auto& [what, first, count] : tally.entries()) {
    list.push_back({{"what", what}, {"count", count}, {"first", first.empty() ? Json{} : Json(first)}});
  }
  return list;
}

std::string as_json(const Conversion& done, const Paths& paths) {
  const Json json{{"jobs", done.jobs},
                  {"gpu_hours", in_hours(done.gpu_time)},
                  {"from", in_seconds(done.span.from)},
                  {"until", in_seconds(done.span.until)},
                  {"nodes", done.nodes},
                  {"gpus", done.gpus.count()},
                  {"teams", done.teams},
                  {"skipped", as_json(done.remarks.skipped)},
                  {"adapted", as_json(done.remarks.adapted)},
                  {"notes", done.remarks.notes},
                  {"files", {{"cluster", paths.cluster}, {"policy", paths.policy}, {"jobs", paths.jobs}}},
                  {"next", next_command(paths)}};
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

int import_slurm(const Arguments& arguments) {
  const Paths paths{arguments.find("out").value_or("from-slurm")};
  for (const std::string& path : {paths.cluster, paths.policy, paths.jobs}) require_new_or_forced(arguments, path);
  const Conversion done = convert(arguments);
  make_out_folder(paths.folder);
  const auto write = arguments.has("force") ? write_file : write_new_file;
  write(paths.jobs, done.jobs_file);
  write(paths.cluster, done.cluster_file);
  write(paths.policy, done.policy_file);
  fmt::print("{}", arguments.has("json") ? as_json(done, paths) : as_text(done, paths));
  return 0;
}

}  // namespace

Command import_slurm_command() {
  return {.name = "import slurm",
          .summary = "Turn Slurm's history into jobs, a cluster and a policy to replay",
          .positionals = {{.name = "FILE",
                           .help = "sacct's output: text, CSV or JSON. Without one, it asks this machine's Slurm",
                           .required = false,
                           .repeats = true}},
          .options = {{"sinfo", "FILE", "sinfo's output, for the nodes"},
                      {"shares", "FILE", "sacctmgr's associations or sshare's output, for the teams"},
                      {"since", "TIME", "A time, or a length as 90d (30d when it asks Slurm, and all of a file)"},
                      {"partition", "A,B", "Only these partitions", /*required=*/false, /*repeats=*/true},
                      {"timezone", "ZONE", "That of the times in FILE, and of the policy (this machine's)"},
                      {"out", "DIR", "Where to write jobs.csv, cluster.yaml and policy.yaml (from-slurm)"},
                      encoding_option()},
          .flags = {{"checkpoints", "Suppose that jobs checkpoint, so that they can take turns"},
                    {"force", "Replace those files if they exist"},
                    {"json", "Print the summary as JSON"}},
          .details = fmt::format("It changes nothing in Slurm. To import on another machine, make the files with:\n"
                                 "  sacct -aDXP -S now-30days -o {}\n"
                                 "  sinfo -aN -o '{}'\n"
                                 "  sacctmgr -P show associations {}",
                                 slurm::sacct_columns, slurm::sinfo_columns, slurm::sacctmgr_columns),
          .run = import_slurm};
}

}  // namespace allot::cli
