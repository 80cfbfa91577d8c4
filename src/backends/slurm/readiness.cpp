#include "backends/slurm/readiness.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

namespace allot::slurm {
namespace {

/// "12", "12_3" or "12_*".
std::vector<const SqueueRow*> rows_named(const JobTable& queue, const std::string& target) {
  if (const SqueueRow* row = queue.find(target)) return {row};
  std::vector<const SqueueRow*> rows;
  if (target.ends_with("_*") || target.find('_') == std::string::npos) {
    for (const auto& [task, row] : queue.tasks_of(leading_number(target).value_or(0))) rows.push_back(row);
  }
  return rows;
}

std::string_view task_in(const std::string& id) {
  return id.find('_') == std::string::npos ? "" : std::string_view{id}.substr(id.find('_') + 1);
}

std::string_view verb_for(std::string_view kind) {
  if (kind == "after") return "start";
  if (kind == "afterok" || kind == "aftercorr") return "succeed";
  return kind == "afternotok" ? "fail" : "end";
}

}  // namespace

Readiness::Readiness(const JobTable& queue, std::function<bool(const std::string&)> is_starting, Time now)
    : queue_{queue}, is_starting_{std::move(is_starting)}, now_{now} {}

bool Readiness::has_come(Time time) {
  if (time > now_) holds_until_ = std::min(holds_until_, time);
  return time <= now_;
}

bool Readiness::is_conditional(const SqueueRow& row) const {
  return !row.dependency.empty() || !row.tasks.empty() || row.eligible > now_;
}

std::string Readiness::waits_for(const std::string& id, const SqueueRow& row) {
  if (row.comment.on_hold) return fmt::format("'scontrol release {}'", id);
  if (row.state == "SPECIAL_EXIT") return "an administrator to release it, since RequeueExitHold has held it";
  if (!row.is_delayed_by_requeue() && row.eligible && !has_come(*row.eligible)) return "the time of its --begin";
  if (std::string other = dependency_of(id, row); !other.empty()) return other;
  const std::set<int>* turns = row.tasks.empty() ? nullptr : tasks_with_a_turn(row);
  if (turns != nullptr && !turns->contains(static_cast<int>(leading_number(task_in(id)).value_or(0)))) {
    return "another task of its array to end";
  }
  return "";
}

/// "afterok:12(unfulfilled),singleton(unfulfilled)", or with '?' if any one will do.
std::string Readiness::dependency_of(const std::string& id, const SqueueRow& row) {
  const bool any_will_do = row.dependency.find('?') != std::string::npos;
  std::string first;
  for (const std::string& text : list_in(row.dependency, any_will_do ? '?' : ',')) {
    std::string unmet = condition(text, id, row);
    if (unmet.empty() && any_will_do) return "";
    if (first.empty() || (text.ends_with("(failed)") && !any_will_do)) first = std::move(unmet);
  }
  return first;
}

std::string Readiness::condition(const std::string& text, const std::string& id, const SqueueRow& row) {
  std::string bare = text.substr(0, text.find('('));
  if (text.ends_with("(failed)")) return fmt::format("{}, which can never be; cancel it", bare);
  if (bare == "singleton") return has_namesake_ahead(row) ? "its owner's earlier job of the same name to end" : "";

  const std::string kind = bare.substr(0, bare.find(':'));
  const Words parts = list_in(bare.substr(bare.find(':') + 1), '+');
  if (parts.empty()) return bare;
  const std::string& target = parts.front();
  if (kind == "aftercorr" && !row.tasks.empty()) {
    const std::string twin = fmt::format("{}_{}", leading_number(target).value_or(0), task_in(id));
    if (queue_.find(twin) != nullptr) return wait_on(kind, twin, {});
  }
  const auto [known, is_new] = conditions_.try_emplace(bare);
  const std::chrono::minutes delay{parts.size() > 1 ? leading_number(parts.back()).value_or(0) : 0};
  if (is_new) known->second = wait_on(kind, target, delay);
  return known->second;
}

std::string Readiness::wait_on(const std::string& kind, const std::string& target, Duration delay) {
  const std::vector<const SqueueRow*> rows = rows_named(queue_, target);
  const auto has_started = [&](const SqueueRow* row) {
    return row->stage != Stage::pending && has_come(row->started.value_or(now_) + delay);
  };
  const bool have_ended = std::ranges::all_of(rows, [](const SqueueRow* row) { return row->stage == Stage::ended; });
  const bool went_well = std::ranges::all_of(rows, [](const SqueueRow* row) { return row->state == "COMPLETED"; });
  bool is_met = false;
  if (kind == "after") is_met = std::ranges::all_of(rows, has_started);
  if (kind == "afterany") is_met = have_ended;
  if (kind == "afterok" || kind == "aftercorr") is_met = went_well;
  if (kind == "afternotok") is_met = have_ended && !went_well;
  // Of a job that is not in the queue, only Slurm can tell.
  if (is_met && !rows.empty()) return "";
  return fmt::format("Slurm's job {} to {}", target, verb_for(kind));
}

bool Readiness::has_namesake_ahead(const SqueueRow& row) {
  if (!first_namesakes_) {
    first_namesakes_.emplace();
    for (const auto& [id, other] : queue_.jobs()) {
      if (other->stage == Stage::ended) continue;
      const std::int64_t place = other->stage == Stage::pending ? other->number : 0;
      std::int64_t& first = first_namesakes_->try_emplace({other->user, other->name}, place).first->second;
      first = std::min(first, place);
    }
  }
  return first_namesakes_->at({row.user, row.name}) < row.number;
}

/// Null if the array has no limit.
const std::set<int>* Readiness::tasks_with_a_turn(const SqueueRow& row) {
  const auto [known, is_new] = turns_.try_emplace(row.array);
  std::optional<std::set<int>>& turns = known->second;
  if (int free = is_new ? queue_.throttle_of(row.array) : 0; free > 0) {
    std::vector<int> waiting;
    for (const auto& [task, other] : queue_.tasks_of(row.array)) {
      if (other->stage == Stage::ended) continue;
      const std::string id = fmt::format("{}_{}", row.array, task);
      if (other->stage != Stage::pending || is_starting_(id)) {
        --free;
      } else if (!other->comment.on_hold && dependency_of(id, *other).empty()) {
        waiting.push_back(task);
      }
    }
    turns.emplace(waiting.begin(), waiting.begin() + std::clamp<std::ptrdiff_t>(free, 0, std::ssize(waiting)));
  }
  return turns ? &*turns : nullptr;
}

}  // namespace allot::slurm
