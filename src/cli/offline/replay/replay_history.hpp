// A replay's history over `Inputs::figures_until`. Its reports and bills say where it ends, and what was assumed.
#pragma once

#include <string>
#include <vector>

#include "cli/offline/replay/replay.hpp"
#include "model/bills/bill.hpp"
#include "reports/period/report.hpp"
#include "server/api/fields.hpp"

namespace allot::cli {

class ReplayHistory : public History {
 public:
  ReplayHistory(const Inputs& inputs, const Replay& replay);

  /// Whoever asks for the time after the last arrival gets it, up to the replay's end.
  void begin_at(Time from);

  /// Every job counts, whenever it ended.
  [[nodiscard]] server::Json report(ReportQuery query) const;
  [[nodiscard]] Bill bill(const std::optional<Month>& month = std::nullopt) const;

 private:
  [[nodiscard]] std::vector<std::string> notes(std::string_view what_ends) const;

  Assumption assumption_;
  Duration stop_cost_;
};

}  // namespace allot::cli
