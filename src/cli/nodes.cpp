#include <fmt/core.h>

#include "cli/answers.hpp"
#include "formats/table.hpp"

namespace allot::cli {
namespace {

std::string span_of(const Json& span, const Zone& zone) {
  const Json& until = span.at("until");
  return fmt::format("from {} until {}", moment_of(span.at("from"), zone),
                     until.is_null() ? "'allot resume'" : moment_of(until, zone));
}

std::string when_empty(const Json& node, const Zone& zone) {
  return node.at("jobs").empty() ? "is empty" : "will be empty by " + moment_of(node.at("empty_by"), zone);
}

std::string note_on(const Json& node, const Zone& zone) {
  std::string note;
  const Json& outage = node.at("outage");
  if (node.at("state") == "draining") {
    note = "empty by " + moment_of(node.at("empty_by"), zone);
  } else if (!outage.is_null() && outage.at("kind") == "maintenance") {
    note = "maintenance " + span_of(outage, zone);
  }
  if (!node.at("reservation").is_null())
    note += fmt::format("{}reserved: {}", note.empty() ? "" : "; ", text_of(node.at("reservation")));
  return note;
}

int nodes(const Arguments& arguments) {
  Client client;
  const Json all = client.get("/nodes").at("nodes");
  if (print_json(arguments, all)) return 0;
  Table table{{"node", "state", "model", "gpus", "free", "cpus", "memory", "note"}};
  Table holders{{"node", "job", "team", "user", "gpus", "state"}};
  bool busy = false;
  for (const Json& node : all) {
    const Json& memory = node.at("memory");
    table.add({text_of(node.at("name")), text_of(node.at("state")), text_of(node.at("model")), text_of(node.at("gpus")),
               text_of(node.at("free")), text_of(node.at("cpus")),
               memory.is_null() ? "-" : format_memory(memory.get<Bytes>()), note_on(node, client.zone())});
    for (const Json& job : node.at("jobs")) {
      holders.add({text_of(node.at("name")), text_of(job.at("label")), text_of(job.at("team")), text_of(job.at("user")),
                   text_of(job.at("gpus")), job.at("stopping") == true ? "stopping" : "running"});
      busy = true;
    }
  }
  fmt::print("{}", table.render());
  if (busy) fmt::print("\n{}", holders.render());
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
  return client.send("POST", fmt::format("/nodes/{}/{}", client::escaped(name), action), body);
}

int drain(const Arguments& arguments) {
  Client client;
  const Json node = order(client, arguments, "drain", Json::object());
  if (print_json(arguments, node)) return 0;
  fmt::print("Node {} takes nothing new, and {}.\n", text_of(node.at("name")), when_empty(node, client.zone()));
  return 0;
}

int resume(const Arguments& arguments) {
  Client client;
  const Json node = order(client, arguments, "resume", {{"cancel_maintenance", arguments.has("cancel-maintenance")}});
  if (print_json(arguments, node)) return 0;
  fmt::print("Node {} takes jobs.\n", text_of(node.at("name")));
  if (const Json& outage = node.at("outage"); !outage.is_null()) {
    fmt::print("Its maintenance {} stands; --cancel-maintenance takes it back.\n", span_of(outage, client.zone()));
  }
  return 0;
}

int maintenance(const Arguments& arguments) {
  Client client;
  const Json node = order(client, arguments, "maintenance", body_of(arguments, {"from", "until", "for"}));
  if (print_json(arguments, node)) return 0;
  fmt::print("Node {} will be empty for maintenance {}.\n", text_of(node.at("name")),
             span_of(node.at("maintenance"), client.zone()));
  return 0;
}

Positional node_positional() {
  return {.name = "NODE", .help = "May be left out if there is only one", .required = false};
}

}  // namespace

Command nodes_command() {
  return {.name = "nodes",
          .summary = "Show each node's state, and who holds its GPUs",
          .flags = {json_flag()},
          .run = nodes};
}

Command drain_command() {
  return {.name = "drain",
          .summary = "Let a node take nothing new, and empty as minimum runtimes end",
          .positionals = {node_positional()},
          .flags = {json_flag()},
          .run = drain};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "End a node's drain or maintenance",
          .positionals = {node_positional()},
          .flags = {{"cancel-maintenance", "Also take back maintenance that has not begun"}, json_flag()},
          .run = resume};
}

Command maintenance_command() {
  return {.name = "maintenance",
          .summary = "Have a node empty at a given time, and in use until then",
          .positionals = {node_positional()},
          .options = {{"from", "TIME", "Such as 2027-03-01T09:00 or +6h; by default, as soon as it can be empty"},
                      {"until", "TIME", "By default, until 'allot resume'"},
                      {"for", "DURATION", "Instead of --until"}},
          .flags = {json_flag()},
          .details = "No minimum runtime is broken: a start that is too soon is refused, with the earliest that works.",
          .run = maintenance};
}

}  // namespace allot::cli
