#include "server/notifications/budget_watch.hpp"

#include <fmt/core.h>

#include "server/api/views.hpp"

namespace allot::server {
namespace {

constexpr Duration between_looks = std::chrono::seconds{1};
constexpr int low_percent = 80;

/// For each team, the kinds of event that hold, each with the start of the period in which it was announced.
const std::string announced_document = "budgets_announced";

std::vector<EventKind> kinds_that_hold(const BudgetStatus& budget, Time now) {
  if (budget.period.from > now) return {};
  if (budget.amount == GpuTime{}) return {EventKind::budget_spent};
  if (budget.spent >= budget.amount) return {EventKind::budget_low, EventKind::budget_spent};
  if (100 * budget.spent >= low_percent * budget.amount) return {EventKind::budget_low};
  return {};
}

Event budget_event(EventKind kind, const TeamStatus& status) {
  const BudgetStatus& budget = *status.budget;
  std::string message = fmt::format("team {} has spent {}% of its budget of {:g} GPU-hours", status.team, low_percent,
                                    in_hours(budget.amount));
  if (kind == EventKind::budget_spent) {
    message = fmt::format("team {} has no budget left, so its jobs {}", status.team,
                          budget.then == WhenSpent::wait ? "wait" : "run as best-effort");
  }
  return {.kind = kind, .team = status.team, .message = message, .details = team_view(status).at("budget").dump()};
}

}  // namespace

void BudgetWatch::tend() {
  const Time now = scheduler_.now();
  if (now < next_look_) return;
  next_look_ = now + between_looks;

  Store& store = scheduler_.store();
  const Json before = Json::parse(store.document(announced_document).value_or("{}"));
  Json after = Json::object();
  std::vector<Event> news;
  for (const TeamStatus& status : scheduler_.engine().teams(now)) {
    if (!status.budget || after.contains(status.team)) continue;  // A budget is the same in each pool.
    const Json::json_pointer team = Json::json_pointer{} / status.team;
    const Json period = status.budget->period.from.time_since_epoch().count();
    for (const EventKind kind : kinds_that_hold(*status.budget, now)) {
      const Json::json_pointer mark = team / std::string{name_of(kind)};
      after[status.team][name_of(kind)] = period;
      if (!before.contains(mark) || before.at(mark) != period) news.push_back(budget_event(kind, status));
    }
  }
  if (after == before) return;
  scheduler_.together([&] {
    for (const Event& event : news) scheduler_.announce(event);
    store.put_document(announced_document, after.dump());
  });
}

}  // namespace allot::server
