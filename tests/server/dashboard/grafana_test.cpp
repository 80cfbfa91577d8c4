#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using Names = std::set<std::string>;
using LabelsByMetric = std::map<std::string, Names>;

/// What stands between each `open` and the next `close`.
std::vector<std::string> enclosed(const std::string& text, const std::string& open, const std::string& close) {
  std::vector<std::string> found;
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    at += open.size();
    found.push_back(text.substr(at, text.find(close, at) - at));
  }
  return found;
}

/// Of `a="1", b!~"2"`, or of `a, b`.
Names labels_in(const std::string& list) {
  Names labels;
  for (const auto item : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    const std::size_t first = item.find_first_not_of(' ');
    labels.emplace(item.substr(first, item.find_first_of("=!", first) - first));
  }
  return labels;
}

/// Each metric that the text names, with the labels in its braces.
LabelsByMetric metrics_in(const std::string& text) {
  LabelsByMetric found;
  for (std::size_t at = text.find("allot_"); at != std::string::npos; at = text.find("allot_", at + 1)) {
    const std::size_t end = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at), text.size());
    Names& labels = found[text.substr(at, end - at)];
    if (text[end] == '{') labels.merge(labels_in(text.substr(end + 1, text.find('}', end) - end - 1)));
  }
  return found;
}

/// By a server that has something of every kind.
LabelsByMetric exposed_metrics() {
  ServerHarness harness{R"(teams:
  a: {guarantee: 2, budget: {gpu_hours: 100, per: month}, services: {chat: {gpus: 1, replicas: {max: 2}, command: [serve], user: ada}}}
)"};
  harness.backend.statuses = {{.node = "gpu-1", .id = "GPU-a", .reading = {.activity = 0.5}}};
  harness.ask("POST", "/services/chat/demand", {{"demand", 1}});
  std::istringstream lines{harness.offer({"GET", "/metrics", "Bearer secret"})->body};
  std::string samples;
  for (std::string line; std::getline(lines, line);) samples += line.starts_with('#') ? "" : line + '\n';
  return metrics_in(samples);
}

/// What a query and its legend use that is not exposed.
Names lacks_of(const std::string& query, const std::string& legend, const LabelsByMetric& exposed) {
  Names shared;
  for (const char* clause : {query.starts_with("label_values(") ? ", " : " by (", " on ("}) {
    for (const std::string& list : enclosed(query, clause, ")")) shared.merge(labels_in(list));
  }
  for (const std::string& label : enclosed(legend, "{{", "}}")) shared.insert(label);
  Names lacks;
  for (auto [metric, labels] : metrics_in(query)) {
    labels.insert(shared.begin(), shared.end());
    if (!exposed.contains(metric)) {
      lacks.insert(metric);
      continue;
    }
    for (const std::string& label : labels) {
      if (!exposed.at(metric).contains(label)) lacks.insert(std::string{metric}.append(" ").append(label));
    }
  }
  return lacks;
}

TEST(Grafana, TheDashboardUsesOnlyMetricsAndLabelsThatAreExposed) {
  const LabelsByMetric exposed = exposed_metrics();
  EXPECT_EQ(lacks_of(R"(sum by (rack) (allot_node_gpus{hall!="a"}) / allot_gone)", "{{node}} {{row}}", exposed),
            (Names{"allot_gone", "allot_node_gpus hall", "allot_node_gpus rack", "allot_node_gpus row"}));
  EXPECT_EQ(lacks_of("label_values(allot_node_gpus, team)", "", exposed), Names{"allot_node_gpus team"});

  const Json dashboard = Json::parse(std::ifstream{ALLOT_SOURCE_DIR "/packaging/grafana/allot.json"});
  ASSERT_FALSE(dashboard.at("panels").empty());
  for (const Json& panel : dashboard.at("panels")) {
    for (const Json& target : panel.at("targets")) {
      EXPECT_FALSE(metrics_in(target.at("expr")).empty()) << panel.at("title");
      EXPECT_EQ(lacks_of(target.at("expr"), target.at("legendFormat"), exposed), Names{}) << panel.at("title");
    }
  }
  for (const Json& variable : dashboard.at("templating").at("list")) {
    EXPECT_EQ(lacks_of(variable.at("query"), "", exposed), Names{}) << variable.at("name");
  }
}

}  // namespace
}  // namespace allot::server
