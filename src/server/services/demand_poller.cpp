#include "server/services/demand_poller.hpp"

#include <utility>

#include <fmt/core.h>

#include "os/spawn.hpp"
#include "server/core/log.hpp"
#include "server/services/demand_query.hpp"

namespace allot::server {
namespace {

std::string failure_document(const std::string& service) { return "demand_failure " + service; }

}  // namespace

bool DemandPoller::tend() {
  bool awaits = false;
  // A copy, since a change that fails takes the engine with it.
  for (const Service& service : std::vector{scheduler_.policy().services}) {
    if (!service.prometheus) continue;
    Poll& poll = polls_[service.name];
    if (poll.answer.valid()) {
      if (poll.answer.wait_for(Duration{}) == std::future_status::ready) take_answer(service, poll);
    } else if (scheduler_.now() >= poll.due || poll.asked != service.prometheus) {
      poll.due = scheduler_.now() + interval;
      poll.asked = *service.prometheus;
      std::packaged_task question{[query = poll.asked](const std::stop_token& stop) {
        os::block_all_signals();
        return ask_prometheus(query, stop);
      }};
      poll.answer = question.get_future();
      poll.thread = std::jthread{std::move(question)};
    }
    awaits |= poll.answer.valid();
  }
  return awaits;
}

void DemandPoller::take_answer(const Service& service, Poll& poll) {
  std::optional<double> demand;
  std::string failure;
  try {
    demand = poll.answer.get();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  if (poll.asked != service.prometheus) return;
  if (demand) scheduler_.observe(service.name, *demand);
  if (failure == failure_of(scheduler_.store(), service.name)) return;
  scheduler_.store().put_document(failure_document(service.name), failure);
  if (!failure.empty()) log_error(fmt::format("cannot read the demand of service {}: {}", service.name, failure));
}

std::string DemandPoller::failure_of(const Store& store, const std::string& service) {
  return store.document(failure_document(service)).value_or("");
}

}  // namespace allot::server
