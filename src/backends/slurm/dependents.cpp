#include "backends/slurm/dependents.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allot::slurm {
namespace {

constexpr std::int64_t minutes_in_a_year = 525'600;
constexpr auto parked_kinds = std::to_array<std::string_view>(
    {"afterok", "afterany", "afternotok", "aftercorr", "afterburstbuffer", "singleton"});

/// "afterok:12_3" or "after:12+5", as squeue shows it but for its state.
struct Condition {
  std::string kind;
  std::string target;
  std::int64_t minutes = 0;

  [[nodiscard]] bool is_parked() const {
    return kind == "after" && minutes > minutes_in_a_year && minutes <= minutes_in_a_year + std::ssize(parked_kinds);
  }
  [[nodiscard]] std::string text() const {
    if (target.empty()) return kind;
    return fmt::format("{}:{}{}", kind, target, minutes > 0 ? fmt::format("+{}", minutes) : "");
  }
};

/// `edit` says whether it has changed the condition.
std::optional<std::string> rewritten(const std::string& dependency, const std::function<bool(Condition&)>& edit) {
  const char joint = dependency.find('?') == std::string::npos ? ',' : '?';
  Words conditions;
  bool has_changed = false;
  for (const std::string& text : list_in(dependency, joint)) {
    if (text.ends_with("(failed)") && joint == ',') return std::nullopt;  // It never starts, whatever else happens.
    if (text.ends_with("(failed)")) continue;
    const Words parts = list_in(text.substr(0, text.find('(')), ':');
    Condition condition{.kind = parts.at(0)};
    if (const Words rest = list_in(parts.back(), '+'); parts.size() > 1) {
      condition.target = rest.front();
      if (rest.size() > 1) condition.minutes = leading_number(rest.back()).value_or(0);
    }
    has_changed |= edit(condition);
    conditions.push_back(condition.text());
  }
  if (!has_changed) return std::nullopt;
  return fmt::to_string(fmt::join(conditions, std::string{joint}));
}

}  // namespace

std::optional<std::string> parked_dependency(const SqueueRow& dependent, const SqueueRow& stopping) {
  const std::array names{stopping.address(), std::to_string(stopping.number), fmt::format("{}_*", stopping.array)};
  return rewritten(dependent.dependency, [&](Condition& condition) {
    const auto* kind = std::ranges::find(parked_kinds, condition.kind);
    if (condition.kind == "singleton") {
      if (dependent.user != stopping.user || dependent.name != stopping.name) return false;
      condition.target = stopping.address();
    }
    if (kind == parked_kinds.end() || std::ranges::count(names, condition.target) == 0) return false;
    condition.minutes = minutes_in_a_year + 1 + (kind - parked_kinds.begin());
    condition.kind = "after";
    return true;
  });
}

bool has_parked_dependency(const SqueueRow& row) {
  return restored_dependency(row, [](std::int64_t) { return false; }).has_value();
}

std::optional<std::string> restored_dependency(const SqueueRow& dependent,
                                               const std::function<bool(std::int64_t)>& is_stopping) {
  return rewritten(dependent.dependency, [&](Condition& condition) {
    if (!condition.is_parked() || is_stopping(leading_number(condition.target).value_or(0))) return false;
    condition.kind =
        parked_kinds.at(static_cast<std::size_t>(std::exchange(condition.minutes, 0) - minutes_in_a_year - 1));
    if (condition.kind == "singleton") condition.target.clear();
    return true;
  });
}

}  // namespace allot::slurm
