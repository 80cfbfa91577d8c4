#include "formats/plan_file.hpp"

#include <map>

#include <fmt/core.h>

#include "formats/files.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "formats/yaml.hpp"

namespace allot {
namespace {

/// For what may lie beyond the horizon or the cluster.
constexpr int max_count = 1'000'000;

auto whole(int low, int high) {
  return [=](std::string_view text) { return static_cast<int>(parse_integer(text, low, high)); };
}

double parse_number(std::string_view text) {
  Scanner scanner{text};
  const std::optional<double> number = scanner.signed_number();
  if (!number || !scanner.done()) refuse_value(text, "is not a number; write it as in 3 or 0.98");
  return *number;
}

double parse_plan_weight(std::string_view text) {
  const double weight = parse_number(text);
  if (weight < 0 || weight > max_priority) refuse_value(text, fmt::format("is not between 0 and {}", max_priority));
  return weight;
}

double parse_decay(std::string_view text) {
  const double decay = parse_number(text);
  if (decay <= 0 || decay > 1) refuse_value(text, "must be above 0 and at most 1; with 1, all steps weigh the same");
  return decay;
}

Duration parse_step(std::string_view text) {
  const Duration step = parse_duration(text);
  if (step <= Duration{}) refuse_value(text, "is no time at all; write it as in 10m or 1h");
  return step;
}

class ProblemReader {
 public:
  ProblemReader(const Yaml& document, std::string_view file) : top_{document, file} {}

  planner::Problem read() && {
    top_.allow_only(std::to_array<std::string_view>(
        {"steps", "step", "nodes", "gpus_per_node", "decay", "penalty", "jobs", "services"}));
    read_grid();
    for (const Yaml& item : items("jobs", max_plan_jobs)) add_job(item);
    names_.clear();
    holders_.clear();
    for (const Yaml& item : items("services", max_plan_services)) add_service(item);
    if (!problem_.services.empty() || top_.find("penalty") != nullptr) {
      problem_.penalty = top_.get("penalty", parse_plan_weight);
    }
    return std::move(problem_);
  }

 private:
  void read_grid() {
    problem_.steps = top_.get("steps", whole(1, max_plan_steps));
    problem_.nodes = top_.get("nodes", whole(1, max_plan_gpus));
    problem_.gpus_per_node = top_.get("gpus_per_node", whole(1, max_plan_gpus));
    top_.read("step", problem_.step, parse_step);
    top_.read("decay", problem_.decay, parse_decay);
    if (problem_.gpus() > max_plan_gpus) {
      top_.refuse("nodes", fmt::format("they have {} GPUs, and a plan has at most {}; plan each pool on its own",
                                       problem_.gpus(), max_plan_gpus));
    }
    if (problem_.gpus() * problem_.steps > max_plan_gpu_steps) {
      top_.refuse("steps",
                  fmt::format("a plan has at most {} GPU-steps, which is {} steps of {} GPUs; use longer steps",
                              max_plan_gpu_steps, max_plan_gpu_steps / problem_.gpus(), problem_.gpus()));
    }
  }

  [[nodiscard]] std::span<const Yaml> items(std::string_view key, int most) const {
    const Yaml* list = top_.find(key);
    if (list == nullptr) return {};
    if (std::ssize(list->items()) > most) {
      top_.refuse(key, fmt::format("there are {}, and a plan has at most {}", list->items().size(), most));
    }
    return list->items();
  }

  static std::string title(const Yaml& item, std::string_view noun) {
    const Yaml* name = item.find("name");
    return name == nullptr ? fmt::format("a {}", noun) : fmt::format("{} {}", noun, in_quotes(name->text));
  }

  std::string claim_name(const Section& section) {
    std::string name = section.get("name", parse_name);
    if (const auto [first, is_new] = names_.emplace(name, section.line()); !is_new) {
      section.refuse("name", fmt::format("line {} has this name already; rename one", first->second));
    }
    return name;
  }

  void claim_gpu(const Section& section, const Yaml& value, std::string_view key, int gpu) {
    const std::string holder = fmt::format("{} on line {}", section.name(), section.line());
    if (const auto [first, is_new] = holders_.emplace(gpu, holder); !is_new) {
      section.refuse(value, key, fmt::format("{} has GPU {} already; a GPU has one holder", first->second, gpu));
    }
  }

  void add_job(const Yaml& item) {
    const Section section = top_.open(
        item, title(item, "job"), {"name", "kind", "gpus", "steps", "priority", "release", "deadline", "running_on"});
    planner::Job job{.name = claim_name(section),
                     .gpus = section.get("gpus", whole(1, max_count)),
                     .steps = section.get("steps", whole(1, max_count))};
    std::string kind;  // A label for the file's readers.
    section.read("kind", kind, parse_name);
    section.read("priority", job.priority, parse_plan_weight);
    section.read("release", job.release, whole(0, max_count));
    section.read("deadline", job.deadline, whole(0, max_count));
    section.read("running_on", job.running_on, whole(0, problem_.gpus() - 1));
    if (job.running_on) check_running(section, job);
    problem_.jobs.push_back(std::move(job));
  }

  /// A running job cannot be left out, so whatever would leave it out makes the problem impossible.
  void check_running(const Section& section, const planner::Job& job) {
    if (job.release > 0) section.refuse("release", "the job is already running; make this 0, or remove running_on");
    if (job.deadline && job.steps > *job.deadline) {
      section.refuse("deadline", fmt::format("the job is running for {} more steps and cannot be stopped; move or "
                                             "remove its deadline",
                                             job.steps));
    }
    if (!problem_.may_lie_at(job, *job.running_on)) {
      section.refuse(
          "running_on",
          fmt::format("GPUs {} to {} are neither in one node nor whole nodes; nodes have {}, from 0 to {}",
                      *job.running_on, *job.running_on + job.gpus - 1, problem_.gpus_per_node, problem_.gpus() - 1));
    }
    for (int gpu = *job.running_on; gpu < *job.running_on + job.gpus; ++gpu) {
      claim_gpu(section, section.require("running_on"), "running_on", gpu);
    }
  }

  void add_service(const Yaml& item) {
    const Section section =
        top_.open(item, title(item, "service"), {"name", "priority", "demand", "max_swap", "holding"});
    planner::Service service{.name = claim_name(section), .max_swap = section.get("max_swap", whole(0, max_count))};
    section.read("priority", service.priority, parse_plan_weight);
    for (const Yaml& value : section.require("demand").items()) {
      service.demand.push_back(section.convert(value, "demand", whole(0, max_count)));
    }
    if (std::ssize(service.demand) != problem_.steps) {
      section.refuse("demand", fmt::format("give one number for each of the {} steps, not {}", problem_.steps,
                                           service.demand.size()));
    }
    if (const Yaml* holding = section.find("holding")) {
      for (const Yaml& value : holding->items()) {
        service.holding.push_back(section.convert(value, "holding", whole(0, problem_.gpus() - 1)));
        claim_gpu(section, value, "holding", service.holding.back());
      }
    }
    problem_.services.push_back(std::move(service));
  }

  Section top_;
  planner::Problem problem_;
  // Among the jobs, and then among the services. A job may run from step 0 on what a service held before it.
  std::map<std::string, int> names_;
  std::map<int, std::string> holders_;
};

}  // namespace

planner::Problem parse_problem(std::string_view text, std::string_view file) {
  const Yaml document = parse_yaml(text, file);
  return ProblemReader{document, file}.read();
}

planner::Problem read_problem(const std::string& path, const TextEncoding& encoding) {
  return parse_problem(read_text(path, encoding), file_name(path));
}

}  // namespace allot
