#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

/// As it would be typed into a shell.
std::string command_line(const Json& words) {
  constexpr const char* plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  std::string line;
  for (const Json& word : words) {
    const std::string text = text_of(word);
    const std::string quoted = absl::StrReplaceAll(text, {{"'", R"('\'')"}});
    if (!line.empty()) line += ' ';
    line += !text.empty() && text.find_first_not_of(plain) == std::string::npos ? text : '\'' + quoted + '\'';
  }
  return line;
}

std::string needs_of(const Json& job) {
  std::string text = count_of(job.at("gpus"), "GPU");
  if (!job.at("gpu_model").is_null()) text += fmt::format(" ({})", text_of(job.at("gpu_model")));
  if (job.at("gpu_memory") != 0) text += " of " + format_memory(job.at("gpu_memory").get<Bytes>());
  if (job.at("cpus") != 0) text += ", " + count_of(job.at("cpus"), "CPU");
  if (job.at("memory") != 0) text += ", " + format_memory(job.at("memory").get<Bytes>());
  if (!job.at("resources").is_null()) text += ", " + text_of(job.at("resources"));
  if (!job.at("nodes").is_null()) text += ", on " + count_of(job.at("nodes"), "node");
  if (!job.at("pool").is_null()) text += ", in pool " + text_of(job.at("pool"));
  if (!job.at("data").is_null()) text += ", data " + text_of(job.at("data"));
  return text;
}

std::string topology_of(const Json& job) {
  if (job.at("within").is_null()) return "";
  const Json& segment = job.at("segment");
  const Json& patience = job.at("within_for");
  return fmt::format("{} in one {}{}",
                     segment.is_null() ? "all its nodes" : "each " + text_of(segment) + " of its nodes",
                     text_of(job.at("within")),
                     patience.is_null() ? "" : ", or anywhere after a wait of " + to_string(duration_of(patience)));
}

std::string terms_of(const Json& job) {
  std::string text = fmt::format("minimum runtime {}, grace {}", to_string(duration_of(job.at("min_runtime"))),
                                 to_string(duration_of(job.at("grace"))));
  if (!job.at("time_limit").is_null()) text += ", time limit " + to_string(duration_of(job.at("time_limit")));
  if (const Json& most = job.at("max_loss"); most.is_number()) text += ", max loss " + to_string(duration_of(most));
  if (job.at("resumable") == false) text += ", not resumable";
  if (job.at("preemptible") == false) text += ", not preemptible";
  return text;
}

Table facts_of(const Json& job, const Zone& zone) {
  Table facts;
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty() && text != "-") facts.add({label, text});
  };
  add("name", text_of(job.at("name")));
  add("known as", text_of(job.value("outside", Json{})));
  if (name_of_job(job) != text_of(job.at("label"))) add("allot's id", text_of(job.at("label")));
  add("team", fmt::format("{}, user {}", text_of(job.at("team")), text_of(job.at("user"))));
  add("project", text_of(job.at("project")));
  add("image", text_of(job.value("image", Json{})));
  add("command", command_line(job.at("command")));
  add("directory", text_of(job.at("directory")));
  add("output", text_of(job.at("output")));
  add("saves in", text_of(job.at("checkpoint_dir")));
  add("needs", needs_of(job));
  add("topology", topology_of(job));
  add("class", fmt::format("{}, tier {}, priority {}", text_of(job.at("class")), text_of(job.at("tier")),
                           text_of(job.at("priority"))));
  add("contract", terms_of(job));
  if (const Json& array = job.at("array"); !array.is_null()) {
    add("array", fmt::format("index {} of array {}; its own id is {}", text_of(array.at("index")),
                             text_of(array.at("id")), text_of(job.at("id"))));
  }
  add("after", list_of(job.at("after")));
  if (job.at("retries") != 0)
    add("retries", fmt::format("{} of {} used", text_of(job.at("retries_used")), text_of(job.at("retries"))));
  add("deadline", moment_of(job.at("deadline"), zone));
  add("submitted", moment_of(job.at("submitted"), zone));
  add("ended", moment_of(job.at("ended"), zone));
  if (const Json& runs = job.at("runs"); !runs.empty()) {
    add("last save", moment_of(runs.back().at("last_save"), zone));
    add("warning", text_of(runs.back().at("save_problem")));
  }
  return facts;
}

std::string to_the_second(Duration time) { return roughly(std::chrono::round<std::chrono::seconds>(time)); }

/// "1h30m (75%)". The percentage is of the time that was measured, which is named if much is missing.
std::string active_time_of(const Json& run) {
  if (run.value("active", Json{}).is_null()) return "unknown";
  const Duration active = duration_of(run.at("active"));
  const Duration measured = duration_of(run.at("measured"));
  const bool is_whole = measured >= duration_of(run.at("allocated")) * 9 / 10;
  return fmt::format("{} ({:.0f}%{})", to_the_second(active), 100 * in_seconds(active) / in_seconds(measured),
                     is_whole ? "" : fmt::format(" of {} measured", to_the_second(measured)));
}

/// "h-1:8", or "h-1/3:0.25" for a fraction.
std::string part_of(const Json& node) {
  const std::string gpu = node.contains("gpu") ? '/' + text_of(node.at("gpu")) : "";
  return fmt::format("{}{}:{}", text_of(node.at("name")), gpu, text_of(node.at("gpus")));
}

Table runs_of(const Json& job, const Zone& zone) {
  Table table{{"run", "start", "took", "nodes", "outcome", "exit code", "lost", "GPU time", "active", "peak memory"}};
  for (const Json& run : job.at("runs")) {
    std::string nodes;
    for (const Json& node : run.at("nodes")) nodes += (nodes.empty() ? "" : " ") + part_of(node);
    const std::string took = run.at("end").is_null() ? "-" : roughly(time_of(run.at("end")) - time_of(run.at("start")));
    const std::string beneficiary = run.at("for").is_null() ? "" : " for job " + text_of(run.at("for"));
    const Json peak = run.value("peak_gpu_memory", Json{});
    table.add(
        {text_of(run.at("number")), clock_time_of(run.at("start"), zone), took, nodes,
         text_of(run.at("outcome")) + beneficiary, text_of(run.at("exit_code")),
         run.at("lost") == 0 ? "-" : roughly(std::chrono::ceil<std::chrono::seconds>(duration_of(run.at("lost")))),
         run.contains("allocated") ? to_the_second(duration_of(run.at("allocated"))) : "-", active_time_of(run),
         peak.is_null() ? "unknown" : format_memory(peak.get<Bytes>())});
  }
  return table;
}

/// "Job 12 was stopped: ended at its time limit."
std::string headline(const Json& job, const Json& message) {
  const Json& state = job.at("state");
  std::string words = "is " + text_of(state);
  if (state == "finished" || state == "failed") words = "has " + text_of(state);
  if (failed_by_itself(job)) words += ", with exit code " + text_of(job.at("exit_code"));
  if (state == "cancelled" || state == "stopped") words = "was " + text_of(state);
  if (!message.is_null()) words += ": " + text_of(message);
  return fmt::format("Job {} {}.\n", name_of_job(job), words);
}

int show(const Arguments& arguments) {
  Client client;
  const Json job = client.get(job_path(arguments.text("ID")));
  if (print_json(arguments, job)) return 0;
  fmt::print("{}\n{}", headline(job, job.at("message")), facts_of(job, client.zone()).render());
  if (!job.at("stop_cost").is_null()) fmt::print("\n{}\n", text_of(job.at("stop_cost")));
  if (!job.at("runs").empty()) fmt::print("\n{}", runs_of(job, client.zone()).render());
  return 0;
}

int why(const Arguments& arguments) {
  Client client;
  const Json answer = client.get(job_path(arguments.text("ID")) + "/why");
  if (print_json(arguments, answer)) return 0;
  const bool waits = answer.at("state") == "waiting";
  fmt::print("{}{}", headline(answer, waits ? Json{} : answer.at("text")), waits ? lines_of(answer.at("text")) : "");
  if (answer.at("state") == "failed") fmt::print("'allot logs {}' shows its output.\n", text_of(answer.at("label")));
  const Json& runs = answer.at("runs");
  if (answer.at("state") == "running") {
    fmt::print("End of its minimum runtime: {}.\n", moment_of(runs.back().at("min_runtime_end"), client.zone()));
  }
  for (const Json& run : runs) {
    if (run.at("message").is_null() || run.at("message") == answer.at("text") || run.at("outcome") == "cancelled")
      continue;
    fmt::print("Run {} was {}.\n", text_of(run.at("number")), text_of(run.at("message")));
  }
  fmt::print("{}", mentions_in_words(answer.value("exceptions", Json::array())));
  return 0;
}

}  // namespace

Commands show_commands() {
  return listed(
      {{.name = "show",
        .summary = "Show a job and its runs",
        .positionals = {job_positional()},
        .flags = {json_flag()},
        .run = show},
       {.name = "why",
        .summary = "Say why a job waits, or why it was stopped",
        .positionals = {job_positional()},
        .flags = {json_flag()},
        .details =
            "For a waiting job: the rule that keeps it waiting, who is ahead, when it will start, and what would help.",
        .run = why}});
}

}  // namespace allot::cli
