#include "server/core/clock.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "os/clocks.hpp"
#include "os/process.hpp"

namespace allot::server {
namespace {

/// Holds the uptime at which the store's clock was read, the boot's id, and the two ends of each leap.
const std::string anchor = "clock_anchor";

/// Since they are written with every change. Beyond this many, the oldest two become one.
constexpr std::size_t most_leaps = 16;

void move_along(Run& run, Duration leap) {
  run.start += leap;
  run.debts.since += leap;
  for (std::optional<Time>* time : {&run.stop, &run.best_effort_since, &run.spared_until, &run.idle_warned}) {
    if (*time) **time += leap;
  }
  if (run.last_save) {
    run.last_save->time += leap;
    run.last_save->reported += leap;
  }
}

}  // namespace

ClockReading read_machines_clocks() { return {.system = os::now(), .uptime = os::uptime(), .boot = os::boot_id()}; }

Clock::Clock(Source source, const Store& store) : source_{std::move(source)}, last_{source_()} {
  now_ = store.clock().value_or(last_.system);
  std::istringstream words{store.document(anchor).value_or("")};
  std::string boot;
  Duration::rep uptime = 0;
  words >> uptime >> boot;
  for (Duration::rep from = 0, to = 0; words >> from >> to;)
    leaps_.push_back({Time{Duration{from}}, Time{Duration{to}}});
  if (!boot.empty() && boot == last_.boot && Duration{uptime} <= last_.uptime) {
    last_.uptime = Duration{uptime};
  } else {
    leap_to(std::max(now_, last_.system));  // No run has outlived the machine's restart.
  }
  read(/*nothing_runs=*/false);
}

void Clock::save(Store& store) const {
  store.put_clock(now_);
  std::string words = fmt::format("{} {}", last_.uptime.count(), last_.boot);
  for (const auto& [from, to] : leaps_) {
    words += fmt::format(" {} {}", from.time_since_epoch().count(), to.time_since_epoch().count());
  }
  store.put_document(anchor, words);
}

void Clock::leap_to(Time time) {
  if (time - now_ > probation) leaps_.push_back({.from = now_, .to = time});
  now_ = time;
  if (leaps_.size() <= most_leaps) return;
  leaps_[1].from = leaps_[0].from;
  leaps_.erase(leaps_.begin());
}

Time Clock::surely_before(Time time, Duration age) const {
  Time before = time - age;
  for (const Leap& leap : leaps_ | std::views::reverse) {
    if (before < leap.to && leap.to <= time) before -= leap.to - leap.from;
  }
  return before;
}

void Clock::read(bool nothing_runs) {
  const ClockReading reading = source_();
  const Duration passed = std::max(reading.uptime - last_.uptime, Duration{});
  Time next = now_ + passed;
  if (nothing_runs && next > reading.system) next = std::max(next - passed / 2, reading.system);
  const bool agrees = std::chrono::abs(reading.system - next) <= tolerance;

  now_ = agrees ? std::max(now_, reading.system) : next;
  skew_ = agrees ? Duration{} : reading.system - now_;
  behind_since_ = skew_ > Duration{} ? std::optional{behind_since_.value_or(reading.uptime)} : std::nullopt;
  last_ = reading;
}

bool Clock::is_due_to_catch_up() const { return behind_since_ && last_.uptime - *behind_since_ >= probation; }

void Clock::catch_up(Store& store) {
  Clock leapt = *this;
  leapt.leap_to(now_ + skew_);
  leapt.skew_ = {};
  leapt.behind_since_.reset();
  store.transaction([&] {
    for (Run& run : store.open_runs()) {
      move_along(run, skew_);
      store.put(run);
    }
    std::vector<Claim> claims = store.claims();
    for (Claim& claim : claims) {
      move_along(claim.run, skew_);
      claim.due += skew_;
    }
    store.put(claims);
    leapt.save(store);
  });
  *this = std::move(leapt);
}

}  // namespace allot::server
