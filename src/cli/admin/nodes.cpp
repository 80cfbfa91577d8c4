#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/admin/stakes.hpp"
#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"
#include "http_client/url.hpp"

namespace allot::cli {
namespace {

std::string span_of(const Json& span, const Zone& zone) {
  const Json& until = span.at("until");
  return fmt::format("from {} until {}", moment_of(span.at("from"), zone),
                     until.is_null() ? "'allot resume'" : moment_of(until, zone));
}

std::string when_empty(const Json& node, const Zone& zone) {
  const Json& time = node.at("empty_by");
  return time.is_null() ? "empty once its protected runs save or end" : "empty by " + moment_of(time, zone);
}

/// What its fractions leave of a GPU. Nothing, of one that is not shared.
Gpus left_of(const Json& gpu) {
  if (!gpu.contains("fractions")) return {};
  Gpus left{1};
  for (const Json& one : gpu.at("fractions"))
    left -= Gpus::of_hundredths(std::llround(one.at("gpus").get<double>() * Gpus::parts));
  return left;
}

/// Empty unless what is free lies partly on several shared GPUs.
std::string split_in_words(const Json& node) {
  std::vector<Gpus> rests;
  Gpus total;
  for (const Json& gpu : node.value("devices", Json::array())) {
    if (const Gpus left = left_of(gpu); left > Gpus{}) total += rests.emplace_back(left);
  }
  if (rests.size() < 2) return "";
  return fmt::format("{} free is split over {} shared GPUs, at most {} on one", to_string(total), rests.size(),
                     to_string(std::ranges::max(rests)));
}

std::string note_on(const Json& node, const Zone& zone) {
  std::string note;
  const Json& outage = node.at("outage");
  if (node.at("state") == "draining") {
    note = when_empty(node, zone);
  } else if (!outage.is_null() && outage.at("kind") == "maintenance") {
    note = "maintenance " + span_of(outage, zone);
  }
  const auto add = [&](const std::string& more) { note += (note.empty() ? "" : "; ") + more; };
  for (const auto& [level, domain] : node.at("domains").items()) add(printable(level) + ' ' + text_of(domain));
  if (!node.at("resources").is_null()) add(text_of(node.at("resources")));
  if (!node.at("reservation").is_null()) add("reserved: " + text_of(node.at("reservation")));
  if (node.value("taken", 0) > 0) add(count_of(node.at("taken"), "GPU") + " failed or in use outside allot");
  if (const std::string split = split_in_words(node); !split.empty()) add(split);
  return note;
}

std::string label_on(const Json& node, const Json& id) {
  for (const Json& job : node.at("jobs")) {
    if (job.at("id") == id) return text_of(job.at("label"));
  }
  return "-";
}

std::string holders_of(const Json& gpu, const Json& node) {
  if (!gpu.contains("fractions")) return label_on(node, gpu.at("job"));
  std::vector<std::string> sharers;
  for (const Json& one : gpu.at("fractions"))
    sharers.push_back(fmt::format("{} ({})", label_on(node, one.at("job")), text_of(one.at("gpus"))));
  return fmt::format("{}", fmt::join(sharers, ", "));
}

std::string note_on_gpu(const Json& gpu) {
  if (!gpu.at("cause").is_null()) return text_of(gpu.at("cause"));
  return left_of(gpu) > Gpus{} ? to_string(left_of(gpu)) + " free" : "";
}

std::vector<std::string> row_of(const Json& gpu, const Json& node) {
  const Json& memory = gpu.at("memory_used");
  return {text_of(node.at("name")),
          text_of(gpu.at("id")),
          text_of(gpu.at("state")),
          holders_of(gpu, node),
          percent_in(gpu.at("activity"), 0),
          memory.is_null() ? "unknown" : format_memory(memory.get<Bytes>()),
          note_on_gpu(gpu)};
}

void print_gpus(const Json& nodes) {
  Table table{{"node", "gpu", "state", "job", "activity", "memory used", "note"}};
  std::set<std::string> states;
  for (const Json& node : nodes) {
    for (const Json& gpu : node.value("devices", Json::array())) {
      table.add(row_of(gpu, node));
      states.insert(text_of(gpu.at("state")));
    }
  }
  if (!states.empty()) fmt::print("\n{}", table.render());
  if (states.contains("failed")) fmt::print("\nOnce a GPU is fixed, 'allot resume --gpu ID' puts it back.\n");
}

int nodes(const Arguments& arguments) {
  Client client;
  const Json all = client.get("/nodes").at("nodes");
  if (print_json(arguments, all)) return 0;
  Table table{{"node", "state", "model", "gpus", "free", "cpus", "memory", "note"}};
  Table holders{{"node", "job", "team", "user", "gpus", "state"}};
  bool busy = false;
  for (const Json& node : all) {
    table.add({text_of(node.at("name")), text_of(node.at("state")), text_of(node.at("model")), text_of(node.at("gpus")),
               text_of(node.at("free")), text_of(node.at("cpus")), memory_in(node.at("memory")),
               note_on(node, client.zone())});
    for (const Json& job : node.at("jobs")) {
      holders.add({text_of(node.at("name")), text_of(job.at("label")), text_of(job.at("team")), text_of(job.at("user")),
                   text_of(job.at("gpus")), job.at("stopping") == true ? "stopping" : "running"});
      busy = true;
    }
  }
  fmt::print("{}", table.render());
  if (busy) fmt::print("\n{}", holders.render());
  print_gpus(all);
  return 0;
}

/// Gives the order to the node that is named, or to the only one that there is.
Json order(Client& client, const Arguments& arguments, const char* action, const Json& body) {
  std::string name = arguments.find("NODE").value_or("");
  if (!arguments.has("NODE")) {
    const Json all = client.get("/nodes").at("nodes");
    if (all.size() == 1) name = all.front().at("name").get<std::string>();
  }
  if (name.empty()) throw BadInput{"name a node; 'allot nodes' lists them"};
  return client.send("POST", fmt::format("/nodes/{}/{}", http_client::percent_encoded(name), action), body);
}

int drain(const Arguments& arguments) {
  Client client;
  const Json node = order(client, arguments, "drain", with_consent(Json::object(), arguments));
  if (print_json(arguments, node)) return 0;
  const bool dry_run = arguments.has("dry-run");
  fmt::print("Node {} {} nothing new, and {}.\n", text_of(node.at("name")), dry_run ? "would take" : "takes",
             node.at("jobs").empty() ? "is empty" : (dry_run ? "be " : "will be ") + when_empty(node, client.zone()));
  report_stakes(node, arguments, client.zone());
  return 0;
}

int resume_gpu(const Arguments& arguments) {
  if (arguments.has("NODE") || arguments.has("cancel-maintenance")) {
    Arguments::refuse("gpu", "it puts back one GPU, and takes neither a node nor --cancel-maintenance");
  }
  const std::string& gpu = arguments.text("gpu");
  const Json node =
      Client{}.send("POST", fmt::format("/gpus/{}/resume", http_client::percent_encoded(gpu)), Json::object());
  if (print_json(arguments, node)) return 0;
  fmt::print("GPU {} of node {} may be handed out.\n", text_of(gpu), text_of(node.at("name")));
  return 0;
}

int resume(const Arguments& arguments) {
  if (arguments.has("gpu")) return resume_gpu(arguments);
  Client client;
  const Json node = order(client, arguments, "resume", {{"cancel_maintenance", arguments.has("cancel-maintenance")}});
  if (print_json(arguments, node)) return 0;
  fmt::print("Node {} takes jobs.\n", text_of(node.at("name")));
  // A drain of the cluster's own still shows, until its manager has been told.
  if (const Json& outage = node.at("outage"); !outage.is_null() && outage.at("kind") == "maintenance") {
    fmt::print("Its maintenance {} stands; --cancel-maintenance takes it back.\n", span_of(outage, client.zone()));
  }
  return 0;
}

int maintenance(const Arguments& arguments) {
  Client client;
  const Json node = order(client, arguments, "maintenance", with_consent(schedule_of(arguments), arguments));
  if (print_json(arguments, node)) return 0;
  const bool waits = std::ranges::any_of(node.at("at_stake"), [](const Json& run) { return run.at("waits") == true; });
  fmt::print("Node {} {} be {} for maintenance {}.\n", text_of(node.at("name")),
             arguments.has("dry-run") ? "would" : "will", waits ? "closed" : "empty",
             span_of(node.at("maintenance"), client.zone()));
  report_stakes(node, arguments, client.zone(), "give it again for the same time, with --force");
  return 0;
}

Positional node_positional() {
  return {.name = "NODE", .help = "May be left out if there is only one", .required = false};
}

}  // namespace

Command nodes_command() {
  return {.name = "nodes",
          .summary = "Show each node and GPU: its state, and who has it",
          .flags = {json_flag()},
          .run = nodes};
}

Commands drain_commands() {
  return listed(
      {{.name = "drain",
        .summary = "Let a node take nothing new until it is resumed, and empty as runs can stop",
        .positionals = {node_positional()},
        .flags = order_flags(),
        .run = drain},
       {.name = "resume",
        .summary = "End a node's drain or maintenance, or put back a GPU that failed",
        .positionals = {node_positional()},
        .options = {{"gpu", "ID", "Put back this GPU, once it is fixed; 'allot nodes' gives its id"}},
        .flags = {{"cancel-maintenance", "Also take back maintenance that has not begun"}, json_flag()},
        .run = resume},
       {.name = "maintenance",
        .summary = "Have a node empty at a given time, and in use until then",
        .positionals = {node_positional()},
        .options = {{"from", "TIME", "Such as 2027-03-01T09:00 or +6h; by default, as soon as it can be empty"},
                    {"until", "TIME", "By default, until 'allot resume'"},
                    {"for", "DURATION", "Instead of --until"}},
        .flags = order_flags(),
        .details = "No minimum runtime is broken: a start that is too soon is refused, with the earliest that works.",
        .run = maintenance}});
}

}  // namespace allot::cli
