#include <filesystem>
#include <string>

#include <fmt/core.h>

#include "cli/framework/file_options.hpp"
#include "cli/framework/shell_word.hpp"
#include "cli/offline/review/comparison.hpp"
#include "formats/files.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/text.hpp"

namespace allot::cli {
namespace {

int export_history(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.find("out").value_or("history");
  const Json history = fetch_history(arguments, /*lead_in=*/Duration{});
  Json files = Json::object();
  for (const std::filesystem::path name : {"cluster.yaml", "policy.yaml", "jobs.csv", "demand.csv"}) {
    require_new_or_forced(arguments, folder / name);
    if (!history.at(name.stem().string()).is_null()) files[name.stem().string()] = (folder / name).string();
  }
  make_out_folder(folder);

  const Span span{time_of(history.at("from")), time_of(history.at("until"))};
  std::string next = "allot simulate --compare --until " + format_seconds(span.until);
  for (const auto& [option, path] : files.items()) {
    write_file(path, history.at(option).get<std::string>());
    next += fmt::format(" --{} {}", option, shell_word(path.get<std::string>()));
  }
  const Json& notes = history.at("notes");
  const Json summary{
      {"from", history.at("from")}, {"until", history.at("until")}, {"files", files}, {"notes", notes}, {"next", next}};
  if (print_json(arguments, summary)) return 0;

  const std::string period = period_in_words(span, parse_policy(history.at("policy").get<std::string>(), "").zone);
  const std::string jobs = history.at("jobs");
  if (jobs.find('\n') + 1 == jobs.size()) fmt::print("No job waited or ran in the period.\n");
  fmt::print("Wrote the history {} to {}.\n", period, printable(folder.string()));
  for (const Json& note : notes) fmt::print("  {}\n", text_of(note));
  fmt::print("\nTo replay it:\n  {}\n", printable(next));
  return 0;
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "Write the server's history as jobs, a cluster and a policy to replay",
          .options = {{"from", "TIME", "When the period begins, or how long ago (30d)"},
                      {"until", "TIME", "When it ends, or how long ago (now)"},
                      {"out", "DIR", "Where to write the files (history)"}},
          .flags = {{"force", "Replace them if they exist"}, json_flag()},
          .details = "The jobs have no names, commands, directories or environments.",
          .run = export_history};
}

}  // namespace allot::cli
