#include "planner/online/durations.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

namespace allot {
namespace {

/// What two jobs have in common. Each includes the ones before it.
enum Detail : std::uint8_t { same_team, same_user, same_request };

constexpr std::size_t most_kinds = 20'000;
constexpr Duration unknown = std::chrono::hours{1};
constexpr Duration least = std::chrono::seconds{1};

/// By the median. With nothing to go by, a job takes as long again.
Duration remainder_by(std::vector<Duration> sample, Duration ran) {
  return std::max(predict_remaining(std::move(sample), ran, 50).value_or(std::max(ran, unknown)), least);
}

}  // namespace

DurationForecast::Kind DurationForecast::kind_of(const JobRequest& request, int detail) {
  Kind kind{.detail = detail, .team = request.team};
  if (detail >= same_user) kind.user = request.user;
  if (detail >= same_request) {
    kind.name = request.name;
    // The jobs of a sweep often differ only in a number.
    std::erase_if(kind.name, [](char letter) { return letter >= '0' && letter <= '9'; });
    kind.gpus = request.resources.gpus;
    kind.time_limit = request.time_limit;
  }
  return kind;
}

void DurationForecast::learn(const JobRequest& request, Duration ran) {
  if (!request.service.empty()) return;
  ++learnt_;
  for (const Detail detail : {same_team, same_user, same_request}) {
    Record& record = records_[kind_of(request, detail)];
    record.last_used = learnt_;
    record.latest.add(ran);
  }
  if (records_.size() > most_kinds) forget_the_oldest();
}

/// A job touches three kinds, so this leaves half of them at most.
void DurationForecast::forget_the_oldest() {
  std::erase_if(records_, [this](const auto& item) { return item.second.last_used + (most_kinds / 6) <= learnt_; });
}

// The median of recent jobs of each kind. The closer the kind, the more of its jobs count, so that the others matter
// only while it has few.
Duration DurationForecast::remaining(const JobRequest& request, Duration ran) const {
  // These counts were chosen on Venus and Philly.
  constexpr std::array<std::pair<Detail, std::size_t>, 3> counts{
      {{same_request, RecentDurations::remembered}, {same_user, 10}, {same_team, 5}}};
  std::vector<Duration> sample;
  for (const auto& [detail, count] : counts) {
    const auto record = records_.find(kind_of(request, detail));
    if (record == records_.end()) continue;
    std::ranges::copy(record->second.latest.longer_than(ran, count), std::back_inserter(sample));
  }
  return remainder_by(std::move(sample), ran);
}

Duration DurationForecast::naively_remaining(const JobRequest& request, Duration ran) const {
  const auto record = records_.find(kind_of(request, same_team));
  return remainder_by(record == records_.end() ? std::vector<Duration>{} : record->second.latest.longer_than(ran), ran);
}

}  // namespace allot
