#include "server/jobs/job_names.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "server/core/scheduler.hpp"
#include "server/external/cluster_sync.hpp"
#include "store/ids.hpp"
#include "store/links.hpp"

namespace allot::server {
namespace {

constexpr std::string_view own_mark = "allot:";
constexpr std::string_view slurm_mark = "slurm:";
/// Slurm's MaxJobId is at most 67,108,863.
constexpr std::int64_t last_id_left_to_slurm = 100'000'000;

template <typename Number>
std::optional<Number> whole_number(std::string_view text) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value < 0) return std::nullopt;
  return value;
}

JobRecord find_own_job(const Store& store, std::string_view name) {
  const std::size_t mark = name.find('_');
  const bool in_array = mark != std::string_view::npos;
  const auto id = whole_number<std::int64_t>(name.substr(0, mark));
  const auto index = in_array ? whole_number<int>(name.substr(mark + 1)) : std::nullopt;
  if (!id || (in_array && !index)) {
    throw NotFound{fmt::format("{} is not a job's id; write 12, or 12_3 for a job of an array", in_quotes(name))};
  }
  if (in_array) {
    std::vector<JobRecord> found = store.jobs({.array = JobId{*id}, .array_index = index});
    if (!found.empty()) return std::move(found.front());
  } else if (std::optional<JobRecord> found = store.job(JobId{*id})) {
    return std::move(*found);
  }
  if (!store.job(JobId{*id}) && store::was_skipped(store.database(), JobId{*id})) {
    throw NotFound{fmt::format("there is no job {}; if there was, it was lost in a restore or a repair", name)};
  }
  // The other ids are given in order, and only pruning takes one away.
  if (*id > 0 && JobId{*id} < store.next_job_id() && !store.job(JobId{*id})) {
    throw NotFound{fmt::format("job {} has ended, and was pruned; 'allot usage' still counts its time", name)};
  }
  throw NotFound{fmt::format("there is no job {}; 'allot jobs --all' lists them", name)};
}

NamedSet find_own_jobs(const Store& store, std::string_view name) {
  NamedSet named{.first = find_own_job(store, name)};
  const Job& job = named.first.job;
  const bool is_whole = name.find('_') == std::string_view::npos;
  if (is_whole && job.request.array && job.request.array->array == job.id) named.array = JobFilter{.array = job.id};
  return named;
}

/// "4712", "4712_3" or "4712+0".
bool has_slurms_form(std::string_view name) {
  const std::size_t mark = name.find_first_of("_+");
  return whole_number<std::int64_t>(name.substr(0, mark)) &&
         (mark == std::string_view::npos || whole_number<int>(name.substr(mark + 1)));
}

/// Every component of a heterogeneous job names the whole.
std::optional<JobRecord> job_with_component(const Store& store, const std::string& leader, int component) {
  std::optional<JobId> id = store.job_known_as(leader + "+0");
  if (!id) id = store.job_known_as(leader);
  if (!id) return std::nullopt;
  JobRecord record = store.job(*id).value();
  int parts = 0;
  for (const Members& members : record.job.request.members) parts += members.count;
  if (component >= std::max(parts, record.job.request.nodes.value_or(1))) return std::nullopt;
  return record;
}

std::optional<NamedSet> look_outside(Scheduler& scheduler, const std::string& name) {
  const Store& store = scheduler.store();
  const std::optional<JobId> exact = store.job_known_as(name);
  const std::size_t mark = has_slurms_form(name) ? name.find_first_of("_+") : 0;
  if (mark == std::string::npos) {
    // Slurm uses its ids again, so the latest use counts.
    std::vector<JobId> tasks = store::Links{scheduler.database()}.latest_beginning_with(name + '_');
    std::erase_if(tasks, [&](JobId task) { return task < exact; });
    if (!tasks.empty()) return NamedSet{.first = store.job(tasks.front()).value(), .tasks = tasks};
  }
  if (exact) return NamedSet{.first = store.job(*exact).value()};
  if (mark == 0 || (mark != std::string::npos && name[mark] == '_')) return std::nullopt;
  const int component = mark == std::string::npos ? 0 : whole_number<int>(name.substr(mark + 1)).value();
  std::optional<JobRecord> whole = job_with_component(store, name.substr(0, mark), component);
  return whole ? std::optional{NamedSet{.first = std::move(*whole)}} : std::nullopt;
}

/// Why allot has refused the cluster's job of that name, or a task of that array.
std::optional<std::string> refusal_of(Scheduler& scheduler, const std::string& name) {
  if (scheduler.cluster_sync() == nullptr) return std::nullopt;
  const std::map<std::string, std::string>& refusals = scheduler.cluster_sync()->refusals();
  if (const auto exact = refusals.find(name); exact != refusals.end()) return exact->second;
  const auto task = refusals.lower_bound(name + '_');
  return task != refusals.end() && task->first.starts_with(name + '_') ? std::optional{task->second} : std::nullopt;
}

bool is_on_slurm(Scheduler& scheduler) {
  return scheduler.cluster_sync() != nullptr && scheduler.cluster_sync()->manager().name() == "slurm";
}

NamedSet find_outside(Scheduler& scheduler, const std::string& name) {
  if (std::optional<NamedSet> named = look_outside(scheduler, name)) return std::move(*named);
  const std::string unknown = fmt::format("no job is known as {}", in_quotes(name));
  if (const std::optional<std::string> why = refusal_of(scheduler, name)) {
    throw NotFound{fmt::format("{}, since allot has refused it: {}", unknown, *why)};
  }
  if (is_on_slurm(scheduler) && has_slurms_form(name)) {
    throw NotSeenYet{unknown + "; allot knows only the jobs that it governs, and 'squeue' lists the others"};
  }
  throw NotFound{unknown + "; 'allot backend' lists those that were refused"};
}

/// Only a job from before `number_jobs_past_slurms`, or a federation's, can share its id with another.
NamedSet find_by_either_id(Scheduler& scheduler, const std::string& name) {
  std::optional<NamedSet> own;
  try {
    own = find_own_jobs(scheduler.store(), name);
  } catch (const NotFound&) {
    const bool is_slurms =
        whole_number<std::int64_t>(name.substr(0, name.find_first_of("_+"))) <= last_id_left_to_slurm;
    if (is_slurms || look_outside(scheduler, name)) return find_outside(scheduler, name);
    throw;
  }
  const std::optional<NamedSet> slurms = look_outside(scheduler, name);
  const bool differs =
      slurms ? slurms->ids(scheduler.store()) != own->ids(scheduler.store()) : refusal_of(scheduler, name).has_value();
  if (!differs) return std::move(*own);
  throw BadInput{fmt::format("{0} is allot's id of one job and Slurm's id of another; write {1}{0} or {2}{0}", name,
                             own_mark, slurm_mark)};
}

}  // namespace

void number_jobs_past_slurms(Store& store) {
  store.transaction([&] { store::skip_ids(store.database(), "jobs", last_id_left_to_slurm); });
}

std::string label(const Job& job) {
  const std::optional<ArrayMember>& member = job.request.array;
  return member ? fmt::format("{}_{}", number(member->array), member->index) : std::to_string(number(job.id));
}

std::string in_ranges(const std::vector<JobId>& ids) {
  std::string text = ids.size() == 1 ? "job" : "jobs";
  const auto is_gap = [](JobId id, JobId next) { return number(next) != number(id) + 1; };
  for (auto first = ids.begin(); first != ids.end();) {
    const auto last = std::min(std::adjacent_find(first, ids.end(), is_gap), ids.end() - 1);
    text += fmt::format("{} {}", first == ids.begin() ? "" : ",", number(*first));
    if (last != first) text += fmt::format("-{}", number(*last));
    first = last + 1;
  }
  return text;
}

std::vector<JobId> NamedSet::ids(const Store& store) const {
  if (array) return store.job_ids(*array);
  return tasks.empty() ? std::vector{first.job.id} : tasks;
}

NamedSet find_jobs(Scheduler& scheduler, std::string_view name) {
  if (name.starts_with(own_mark)) return find_own_jobs(scheduler.store(), name.substr(own_mark.size()));
  if (name.starts_with(slurm_mark)) return find_outside(scheduler, std::string{name.substr(slurm_mark.size())});
  // A name in Kubernetes begins with its namespace.
  if (name.find('/') != std::string_view::npos) return find_outside(scheduler, std::string{name});
  if (is_on_slurm(scheduler) && has_slurms_form(name)) return find_by_either_id(scheduler, std::string{name});
  return find_own_jobs(scheduler.store(), name);
}

std::string state_in_words(JobState state) {
  const bool by_itself = state == JobState::finished || state == JobState::failed;
  const char* verb = by_itself ? "has" : "was";
  return fmt::format("{} {}", has_ended(state) ? verb : "is", name_of(state));
}

std::string dependency_message(const JobRecord& dependency) {
  return fmt::format("it depends on job {}, which {}", label(dependency.job), state_in_words(dependency.state));
}

}  // namespace allot::server
