// Stores each month's bill once the month is over.
#include <algorithm>
#include <future>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "formats/plural.hpp"
#include "server/bills/bookkeeping.hpp"
#include "server/core/log.hpp"
#include "server/core/periodic_task.hpp"
#include "server/core/scheduler.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/history/background_worker.hpp"

namespace allot::server {
namespace {

/// By when the server has heard the true end of every run of a month.
constexpr Duration closing_delay = std::chrono::hours{1};
/// Also the wait after a start, in which it hears of what ended while it was down.
constexpr Duration between_looks = std::chrono::minutes{1};
constexpr std::size_t lines_per_step = 1000;

/// A bill is drawn up on another thread and stored in steps, so jobs go on starting however many the month had.
/// A crash or a failure at any point leaves the month open, and it is begun again.
class MonthCloser final : public PeriodicTask {
 public:
  explicit MonthCloser(Scheduler& scheduler)
      : scheduler_{scheduler}, bills_{scheduler.database()}, next_look_{scheduler.now() + between_looks} {}

  bool tend() override {
    keep_months_open();
    if (drawn_) return store_some();
    if (!drawing_.valid()) return begin_next();
    if (drawing_.wait_for(Duration{}) == std::future_status::ready) drawn_ = {drawing_.get()};
    return true;
  }

 private:
  struct Drawn {
    Bill bill;
    std::size_t stored = 0;  ///< Of its lines.
  };

  void keep_months_open() {
    const Time now = scheduler_.now();
    if (opened_until_ && (now < *opened_until_ || !scheduler_.policy().prices)) return;
    scheduler_.together([&] { open_months(scheduler_.store(), now); });
    const std::vector<BilledMonth> months = bills_.months();
    opened_until_ = months.empty() ? now : months.back().month.span.until;
  }

  bool begin_next() {
    if (scheduler_.now() < next_look_) return false;
    next_look_ = scheduler_.now() + between_looks;
    if (scheduler_.cluster_sync() != nullptr && !scheduler_.cluster_sync()->is_in_touch()) return false;
    const std::vector<BilledMonth> months = bills_.months();
    const auto oldest = std::ranges::find_if(months, [](const BilledMonth& month) { return !month.closed; });
    // When the server's clock and the system's disagree, the month must be over by both.
    const Time now = scheduler_.clock().surely_now();
    if (oldest == months.end() || now < oldest->month.span.until + closing_delay) return false;
    drawing_ = read_in_background(scheduler_.database().file(),
                                  [month = *oldest, now](Store& store) { return draw_bill(store, month, now); });
    return true;
  }

  bool store_some() {
    Drawn drawn = std::exchange(drawn_, std::nullopt).value();
    if (drawn.stored < drawn.bill.lines.size()) {
      scheduler_.together([&] { bills_.put_lines(drawn.bill, drawn.stored, lines_per_step); });
      drawn.stored += lines_per_step;
      drawn_ = std::move(drawn);
    } else {
      close(drawn.bill);
      next_look_ = scheduler_.now();
    }
    return true;
  }

  void close(const Bill& bill) {
    const std::string text =
        fmt::format("closed the bill for {}, with {}", bill.month->name(), counted(std::ssize(bill.lines), "line"));
    scheduler_.together([&] {
      bills_.close(bill, scheduler_.now());
      scheduler_.audit({.user = "allot", .via = "server", .action = "bill.close", .text = text});
    });
    log_info(text);
  }

  Scheduler& scheduler_;
  store::Bills bills_;
  std::optional<Time> opened_until_;  ///< Nothing until the stored policies have been looked at.
  Time next_look_;
  std::future<Bill> drawing_;
  std::optional<Drawn> drawn_;
};

}  // namespace

std::unique_ptr<PeriodicTask> make_month_closer(Scheduler& scheduler) {
  return std::make_unique<MonthCloser>(scheduler);
}

}  // namespace allot::server
