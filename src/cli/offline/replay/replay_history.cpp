#include "cli/offline/replay/replay_history.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "model/lost_work.hpp"
#include "reports/bills/billing.hpp"
#include "reports/level.hpp"
#include "server/history/report_view.hpp"

namespace allot::cli {

ReplayHistory::ReplayHistory(const Inputs& inputs, const Replay& replay)
    : History{history_of(inputs, replay)}, assumption_{inputs.assumption()}, stop_cost_{inputs.options.stop_cost} {
  span = common(span, {span.from, inputs.figures_until()});
}

void ReplayHistory::begin_at(Time from) {
  if (from >= span.until) span.until = known_until;
  span = common(span, {from, never});
}

server::Json ReplayHistory::report(ReportQuery query) const {
  query.stop_cost = stop_cost_;
  query.counts_later_events = true;
  return server::report_view(*this, query, notes("figures of GPU time end"));
}

Bill ReplayHistory::bill(const std::optional<Month>& month) const {
  Bill bill = month ? bill_of(*this, *month) : bill_of(*this);
  for (std::string& note : notes("the bill of a replay ends")) {
    note.front() = absl::ascii_toupper(note.front());
    bill.notes.push_back(note + '.');
  }
  return bill;
}

std::vector<std::string> ReplayHistory::notes(std::string_view what_ends) const {
  std::vector<std::string> all;
  if (assumption_.jobs > 0) all.push_back(assumption_.in_words());
  if (span.until >= known_until) return all;
  GpuTime in_use{};
  GpuTime lost{};
  for (const auto& [run, activity] : runs) {
    in_use += run.gpus() * length_of(common({run.start, run.end.value_or(known_until)}, {span.until, never}));
    lost += run.gpus() * length_of(common(lost_during(run), {span.until, never}));
  }
  all.push_back(
      fmt::format("{} at the last arrival, {}; runs then use {:.1f} GPU-hours more{}, which --until end takes in",
                  what_ends, policies.last().zone.format(span.until), in_hours(in_use),
                  lost > GpuTime{} ? fmt::format(" and lose the work of {:.1f}", in_hours(lost)) : ""));
  return all;
}

}  // namespace allot::cli
