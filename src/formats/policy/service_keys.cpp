#include "formats/policy/service_keys.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/job_fields.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

using Kind = Yaml::Kind;

constexpr std::int64_t most_replicas = 10'000;
constexpr std::int64_t most_per_replica = 1'000'000'000'000;
constexpr Duration longest_warm_up = std::chrono::hours{12};
constexpr std::int64_t most_steps = 1000;

double as_number(Thousandths value) { return static_cast<double>(value) / one; }

/// It names a column of a CSV file, a part of a URL and the replicas' jobs, so it is plain.
std::string parse_service_name(std::string_view text) {
  const auto is_allowed = [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  if (!absl::ascii_isalnum(parse_name(text).front()) || !std::ranges::all_of(text, is_allowed)) {
    refuse_value(text, "will not do; begin with a letter or a digit, and go on with those, '-', '_' and '.'");
  }
  return std::string{text};
}

int parse_replicas(std::string_view text) { return static_cast<int>(parse_integer(text, 0, most_replicas)); }

Duration parse_warm_up(std::string_view text) {
  const Duration warm_up = parse_duration(text);
  if (warm_up > longest_warm_up) refuse_value(text, "is too long to forecast; give at most 12h");
  return warm_up;
}

double parse_per_replica(std::string_view text) {
  const Thousandths demand = parse_thousandths(text, most_per_replica);
  if (demand == 0) refuse_value(text, "is no demand at all; give the demand that one replica meets");
  return as_number(demand);
}

/// For the kernel, text ends at its first zero byte.
std::string parse_argument(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) refuse_value(text, "has a zero byte; remove it");
  return std::string{text};
}

std::string parse_directory(std::string_view text) {
  if (!text.starts_with('/')) refuse_value(text, "is not an absolute path; begin it with '/'");
  return parse_argument(text);
}

std::string parse_url(std::string_view text) {
  if (!text.starts_with("http://") && !text.starts_with("https://")) {
    refuse_value(text, "is not the address of a server; begin it with http:// or https://");
  }
  return parse_name(text);
}

std::string parse_deployment(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto is_a_name = [](std::string_view name) {
    return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string_view::npos;
  };
  if (slash == std::string_view::npos || !is_a_name(text.substr(0, slash)) || !is_a_name(text.substr(slash + 1))) {
    refuse_value(text, "does not name a Deployment; write NAMESPACE/NAME, in lower case");
  }
  return std::string{text};
}

std::string parse_query(std::string_view text) {
  if (text.empty()) refuse_value(text, "is empty; give a query that answers with one number");
  return parse_argument(text);
}

/// `4`, or `{min: 1, max: 32}`.
void read_replicas(const Section& owner, Service& service) {
  const Yaml& value = owner.require("replicas");
  if (value.kind == Kind::map) {
    const Section section = owner.open(value, "the replicas of " + owner.name(), {"min", "max"});
    section.read("min", service.min_replicas, parse_replicas);
    service.max_replicas = section.get("max", parse_replicas);
  } else {
    service.min_replicas = service.max_replicas = owner.convert(value, "replicas", parse_replicas);
  }
  if (service.min_replicas > service.max_replicas) {
    owner.refuse("replicas", fmt::format("min is {}, which is above max, {}; lower min, or raise max",
                                         service.min_replicas, service.max_replicas));
  }
}

JobCommand read_command(const Section& service) {
  JobCommand command;
  if (const Yaml* words = service.find("command")) {
    if (words->kind != Kind::list || words->children.empty()) {
      service.refuse("command", "give the program and its arguments as a list, such as [python, serve.py]");
    }
    for (const Yaml& word : words->children)
      command.arguments.push_back(service.convert(word, "command", parse_argument));
  }
  service.read("directory", command.directory, parse_directory);
  if (const Yaml* variables = service.find("environment")) {
    const Section section = service.open(*variables, "the environment of " + service.name());
    for (const Yaml& entry : section.entries()) {
      if (entry.key.empty() || entry.key.find_first_of(std::string_view{"=\0", 2}) != std::string::npos) {
        section.refuse(entry, in_quotes(entry.key), "this cannot name a variable; write NAME: VALUE");
      }
      command.environment[entry.key] = section.get(entry.key, parse_argument);
    }
  }
  return command;
}

JobRequest read_replica(const Section& section, const std::string& name, const std::string& team) {
  JobRequest replica{
      .name = name, .team = team, .resources = {.gpus = Gpus{1}}, .job_class = WorkloadClass::serving, .service = name};
  for (const Yaml& entry : section.entries()) {
    const JobField* field = find_job_field(entry.key);
    if (field == nullptr) continue;
    replica = section.get(entry.key, [&](std::string_view text) {
      JobRequest changed = replica;
      field->set(changed, text, {});
      return changed;
    });
  }
  if (replica.tier == best_effort_tier) {
    section.refuse("tier", "a replica gives way only to a guarantee, so it cannot be best-effort; remove the key");
  }
  return replica;
}

Service read_service(const Section& services, const Yaml& entry, const std::string& team) {
  Service service{.name = services.key_of(entry, parse_service_name), .line = entry.line};
  const Section section = services.open(
      entry, "service " + service.name,
      {"gpus", "replicas", "warm_up", "per_replica", "quantile", "command", "directory", "environment", "deployment",
       "user", "prometheus", "cpus", "memory", "pool", "gpu_model", "gpu_memory", "data", "tier"});
  service.replica = read_replica(section, service.name, team);
  read_replicas(section, service);
  section.read("warm_up", service.warm_up, parse_warm_up);
  section.read("per_replica", service.per_replica, parse_per_replica);
  section.read("quantile", service.quantile, parse_quantile);
  service.command = read_command(section);
  section.read("deployment", service.deployment, parse_deployment);
  for (const std::string_view key : {"command", "directory", "environment", "user"}) {
    if (!service.deployment.empty() && section.find(key) != nullptr) {
      section.refuse(key, "the Deployment says what its pods run; remove this key, or 'deployment'");
    }
  }
  if (const Yaml* value = section.find("prometheus")) {
    const Section source = section.open(*value, "prometheus of " + section.name(), {"url", "query"});
    service.prometheus = DemandQuery{source.get("url", parse_url), source.get("query", parse_query)};
  }
  return service;
}

void check_steps(const Section& section, const Planning& planning) {
  const auto refuse = [&](std::string_view problem) {
    section.refuse(section.find("horizon") != nullptr ? "horizon" : "step",
                   fmt::format("a horizon of {} in steps of {} {}", to_string(planning.horizon),
                               to_string(planning.step), problem));
  };
  if (planning.step < std::chrono::seconds{1}) section.refuse("step", "it is too short; give at least 1s");
  if (planning.horizon < planning.step) refuse("has no step; lengthen the horizon, or shorten the step");
  if (planning.horizon / planning.step > most_steps) {
    refuse(fmt::format("has more than {} steps; shorten the horizon, or lengthen the step", most_steps));
  }
}

}  // namespace

double parse_quantile(std::string_view text) {
  const Thousandths quantile = parse_thousandths(text, most_per_replica);
  if (quantile < one / 2 || quantile >= one) refuse_value(text, "is out of range; give 0.5 to 0.999, such as 0.95");
  return as_number(quantile);
}

std::vector<Service> read_services(const Section& owner, const std::string& team) {
  const Yaml* value = owner.find("services");
  if (value == nullptr) return {};
  const Section section = owner.open(*value, "the services of " + owner.name());
  std::vector<Service> services;
  for (const Yaml& entry : section.entries()) services.push_back(read_service(section, entry, team));
  return services;
}

std::vector<Planning> read_planned_pools(const Section& top) {
  const Yaml* value = top.find("pools");
  if (value == nullptr) return {};
  const Section pools = top.open(*value, "pools");
  std::vector<Planning> planned;
  for (const Yaml& entry : pools.entries()) {
    Planning planning{.pool = pools.key_of(entry, parse_name), .line = entry.line};
    const Section section = pools.open(entry, "pool " + planning.pool, {"planned", "step", "horizon"});
    section.read("step", planning.step, parse_duration);
    section.read("horizon", planning.horizon, parse_duration);
    check_steps(section, planning);
    if (section.get("planned", parse_bool)) planned.push_back(std::move(planning));
  }
  return planned;
}

}  // namespace allot
