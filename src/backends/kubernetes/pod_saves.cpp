#include "backends/kubernetes/pod_saves.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <memory>
#include <utility>

#include "backends/kubernetes/api_calls.hpp"
#include "os/clocks.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view save_words = "allot: saved";
/// The line may have been rotated out of the log.
constexpr std::chrono::seconds oldest_save_sought = 24h;
constexpr Duration pause_after_failure = 2s;

}  // namespace

std::optional<Duration> age_of_save_in(std::string_view line) {
  // It may follow a progress bar that has not ended its own line.
  const std::size_t at = line.rfind(save_words);
  if (at == std::string_view::npos) return std::nullopt;
  line = line.substr(0, line.find_last_not_of("\r\n") + 1).substr(at + save_words.size());
  if (line.empty()) return Duration{};
  std::uint32_t seconds = 0;
  const auto [end, error] = std::from_chars(line.data() + 1, line.data() + line.size(), seconds);
  if (line.front() != ' ' || error != std::errc{} || line.substr(end - line.data()) != "s ago") return std::nullopt;
  return std::chrono::seconds{seconds};
}

void PodSaves::date(RunId run, const PodPtr& pod) {
  Inquiry& inquiry = inquiries_[pod->uid];
  inquiry.run = run;
  inquiry.pod = pod;
  inquiry.next_age = 1s;
  reports_.try_emplace(run);
}

void PodSaves::set_problem(RunId run, std::string problem) {
  if (problem.empty() && !reports_.contains(run)) return;
  if (reports_[run].problem != problem) has_news_ = true;
  reports_[run].problem = std::move(problem);
}

void PodSaves::forget(RunId run) { reports_.erase(run); }

bool PodSaves::tend() {
  std::erase_if(inquiries_, [this](const auto& one) {
    const Inquiry& inquiry = one.second;
    return !inquiry.is_under_way && (!inquiry.next_age || inquiry.pod->is_gone || !reports_.contains(inquiry.run));
  });
  for (auto& [uid, inquiry] : inquiries_) {
    if (!inquiry.is_under_way && os::uptime() >= inquiry.next_attempt) ask(inquiry);
  }
  return std::exchange(has_news_, false);
}

void PodSaves::ask(Inquiry& inquiry) {
  const std::chrono::seconds age = std::exchange(inquiry.next_age, std::nullopt).value();
  const auto is_found = std::make_shared<bool>(false);
  const auto on_line = [this, run = inquiry.run, is_found, earliest = os::now() - age](std::string_view line) {
    const std::optional<Duration> before = age_of_save_in(line);
    if (!before || !reports_.contains(run)) return;
    reports_[run].latest = std::max(reports_[run].latest, std::optional{earliest - *before});
    *is_found = has_news_ = true;
  };
  const auto on_end = [&inquiry, age, is_found](const Reply& reply) {
    inquiry.is_under_way = false;
    if (!reply.ok()) inquiry.next_attempt = os::uptime() + pause_after_failure;
    if (*is_found || inquiry.next_age || age > oldest_save_sought) return;
    inquiry.next_age = reply.ok() ? 2 * age : age;
  };
  inquiry.is_under_way = true;
  api_.send(recent_log_request(*inquiry.pod, age), on_end, on_line);
}

}  // namespace allot::kubernetes
