#include "server/jobs/job_names.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "store/ids.hpp"

namespace allot::server {
namespace {

template <typename Number>
std::optional<Number> whole_number(std::string_view text) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value < 0) return std::nullopt;
  return value;
}

/// Slurm's ids look like allot's, so they are marked. A name in Kubernetes begins with its namespace.
std::optional<std::string> outside_name(std::string_view name) {
  constexpr std::string_view mark = "slurm:";
  if (name.starts_with(mark)) return std::string{name.substr(mark.size())};
  return name.find('/') == std::string_view::npos ? std::nullopt : std::optional{std::string{name}};
}

JobRecord find_outside_job(const Store& store, const std::string& name) {
  if (const std::optional<JobId> job = store.job_known_as(name)) return store.job(*job).value();
  throw NotFound{fmt::format("no job is known as {}; 'allot backend' lists those that were refused", in_quotes(name))};
}

}  // namespace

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

JobRecord find_job(const Store& store, std::string_view name) {
  if (const std::optional<std::string> outside = outside_name(name)) return find_outside_job(store, *outside);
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

std::optional<JobFilter> whole_array(const Store& store, std::string_view name) {
  const Job job = find_job(store, name).job;
  const std::optional<ArrayMember>& member = job.request.array;
  if (!member || member->array != job.id || name.find('_') != std::string_view::npos) return std::nullopt;
  return JobFilter{.array = job.id};
}

std::vector<JobId> find_jobs(const Store& store, std::string_view name) {
  if (const std::optional<JobFilter> array = whole_array(store, name)) return store.job_ids(*array);
  return {find_job(store, name).job.id};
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
