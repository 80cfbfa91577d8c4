#include "formats/job_fields.hpp"

#include <algorithm>
#include <array>

#include "formats/resource_values.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

template <auto member, auto parse>
void set(JobRequest& job, std::string_view text, const TimeContext& /*times*/) {
  job.*member = parse(text);
}

template <auto member, auto parse>
void set_resource(JobRequest& job, std::string_view text, const TimeContext& /*times*/) {
  job.resources.*member = parse(text);
}

void set_deadline(JobRequest& job, std::string_view text, const TimeContext& times) {
  job.deadline = parse_time(text, times.zone, times.now);
}

int parse_nodes(std::string_view text) { return static_cast<int>(parse_integer(text, 1, max_nodes)); }

constexpr auto fields = std::to_array<JobField>({
    {"name", "NAME", "A name to know the job by", set<&JobRequest::name, parse_name>},
    {"team", "TEAM", "The team that it belongs to, such as research/nlp", set<&JobRequest::team, parse_name>},
    {"user", "USER", "The user that it belongs to", set<&JobRequest::user, parse_name>},
    {"project", "NAME", "A label for reports", set<&JobRequest::project, parse_name>},
    {"gpus", "N", "GPUs for the whole job; may be 0, or a part of one, from 0.01 to 0.99",
     set_resource<&Resources::gpus, parse_job_gpus>},
    {"nodes", "N", "Spread it in equal parts over this many nodes", set<&JobRequest::nodes, parse_nodes>},
    {"within", "LEVEL", "Keep all its nodes in one domain of this level, such as rack",
     set<&JobRequest::within, parse_name>},
    {"within_for", "DURATION", "Wait this long for such a place, and then take any",
     set<&JobRequest::within_for, parse_duration>},
    {"segment", "N", "Keep only each N of its nodes within one domain", set<&JobRequest::segment, parse_nodes>},
    {"cpus", "N", "CPUs for the whole job, such as 16 or 0.5", set_resource<&Resources::cpus, parse_cpus>},
    {"memory", "SIZE", "Memory for the whole job, such as 64GiB", set_resource<&Resources::memory, parse_memory>},
    {"resources", "NAME=N,...", "Named resources for the whole job, such as rdma=1,scratch=100GiB",
     set_resource<&Resources::named, parse_named_amounts>},
    {"pool", "A|B", "The pools that it may run in, best first", set<&JobRequest::pools, parse_choices>},
    {"gpu_model", "A|B", "The GPU models that it may use, best first", set<&JobRequest::gpu_models, parse_choices>},
    {"gpu_memory", "SIZE", "The least memory of each GPU", set<&JobRequest::gpu_memory, parse_memory>},
    {"data", "LABEL", "Run only on nodes with this data label", set<&JobRequest::data, parse_name>},
    {"class", "CLASS", "interactive, training (the default), batch or serving",
     set<&JobRequest::job_class, parse_named<WorkloadClass>>},
    {"tier", "TIER", "normal (the default), best-effort, or one granted to the team",
     set<&JobRequest::tier, parse_name>},
    {"priority", "N", "Higher goes first inside the team; 0 by default", set<&JobRequest::priority, parse_priority>},
    {"min_runtime", "DURATION", "How long a run needs to make progress worth keeping",
     set<&JobRequest::min_runtime, parse_duration>},
    {"time_limit", "DURATION", "The most that its runs may take together",
     set<&JobRequest::time_limit, parse_duration>},
    {"deadline", "TIME", "Earlier goes first among the team's jobs of equal priority", set_deadline},
    {"grace", "DURATION", "From SIGTERM to SIGKILL, up to the policy's", set<&JobRequest::grace, parse_duration>},
    {"resumable", "BOOL", "Whether it goes back in the queue after a stop", set<&JobRequest::resumable, parse_bool>},
    {"preemptible", "BOOL", "Whether it may be preempted for another job", set<&JobRequest::preemptible, parse_bool>},
    {"checkpoints", "BOOL", "Whether it saves its work when it gets SIGTERM, and resumes from there",
     set<&JobRequest::checkpoints, parse_bool>},
    {"checkpoint_every", "DURATION", "It saves only by itself, about this often, and reports each save",
     set<&JobRequest::checkpoint_every, parse_positive_duration>},
    {"max_loss", "DURATION", "Accept that a stop destroys this much work, or 'unlimited', if the policy says less",
     set<&JobRequest::max_loss, parse_max_loss>},
});

}  // namespace

std::string JobField::flag() const {
  std::string text{name};
  std::ranges::replace(text, '_', '-');
  return text;
}

std::span<const JobField> job_fields() { return fields; }

const JobField* find_job_field(std::string_view name) {
  const auto* found = std::ranges::find(fields, name, &JobField::name);
  return found == fields.end() ? nullptr : found;
}

}  // namespace allot
