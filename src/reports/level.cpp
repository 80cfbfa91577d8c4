#include "reports/level.hpp"

#include <cmath>
#include <iterator>
#include <utility>

namespace allot {

void Level::add(const Span& span, double gpus) { add_hundredths(span, gpus * Gpus::parts); }

void Level::add(const Span& span, Gpus gpus) { add_hundredths(span, static_cast<double>(gpus.hundredths())); }

void Level::add_hundredths(const Span& span, double hundredths) {
  if (span.until <= span.from) return;
  steps_.push_back({span.from, hundredths});
  steps_.push_back({span.until, -hundredths});
  is_summed_ = false;
}

Level::Step Level::step_at(Time time) const {
  const auto moved = [](const Step& step, Time to) {
    return Step{to, 0, step.level,
                step.area + (step.level / Gpus::parts * static_cast<double>((to - step.time).count()))};
  };
  if (!std::exchange(is_summed_, true)) {
    std::ranges::stable_sort(steps_, {}, &Step::time);
    Step last;
    for (Step& step : steps_) {
      last = moved(last, step.time);
      last.level += step.change;
      step.level = last.level;
      step.area = last.area;
    }
  }
  const auto next = std::ranges::upper_bound(steps_, time, {}, &Step::time);
  return next == steps_.begin() ? Step{time} : moved(*std::prev(next), time);
}

std::vector<Time> Level::changes() const {
  std::vector<Time> times(steps_.size());
  std::ranges::transform(steps_, times.begin(), &Step::time);
  return times;
}

double Level::at(Time time) const { return step_at(time).level / Gpus::parts; }

GpuTime Level::during(const Span& span) const {
  return GpuTime{std::llround(step_at(span.until).area - step_at(span.from).area)};
}

double Level::mean(const Span& span) const { return in_seconds(during(span)) / in_seconds(length_of(span)); }

}  // namespace allot
