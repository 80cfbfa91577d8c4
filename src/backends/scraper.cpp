#include "backends/scraper.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "os/process.hpp"

namespace allot {
namespace {

constexpr Duration interval = std::chrono::seconds{2};
constexpr std::size_t most_connections = 64;
constexpr std::size_t max_answer_bytes = std::size_t{4} << 20;

Scrape scrape_of(const http_client::Response& response, Time asked) {
  if (response.status >= 400)
    return {.asked = asked, .failure = fmt::format("it answered with status {}", response.status)};
  if (response.failure != http_client::Failure::none) return {.asked = asked, .failure = response.error};
  return {.asked = asked, .gpus = gpus::read_dcgm_metrics(response.body)};
}

}  // namespace

Scraper::Scraper(Urls urls, Take take)
    : urls_{std::move(urls)}, take_{std::move(take)}, thread_{[this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        for (std::condition_variable_any nothing; !stop.stop_requested();) {
          read_all(stop);
          nothing.wait_for(lock, stop, interval, [] { return false; });
        }
      }} {}

void Scraper::read_all(const std::stop_token& stop) {
  const std::map<std::string, std::string> urls = urls_();
  const Time asked = os::now();
  std::map<http_client::Ticket, std::string> under_way;
  for (auto next = urls.begin(); (!under_way.empty() || next != urls.end()) && !stop.stop_requested();) {
    for (; next != urls.end() && under_way.size() < most_connections; ++next) {
      const http_client::Ticket ticket = session_.start(
          {.url = next->second, .max_answer_bytes = max_answer_bytes, .proxy_use = http_client::ProxyUse::never});
      under_way.emplace(ticket, next->first);
    }
    session_.exchange(std::chrono::milliseconds{100});
    while (const std::optional<http_client::Response> response = session_.take_finished()) {
      take_(under_way.extract(response->ticket).mapped(), scrape_of(*response, asked));
    }
  }
}

}  // namespace allot
