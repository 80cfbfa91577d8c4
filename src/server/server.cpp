#include "server/server.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include <fmt/core.h>

#include "model/errors.hpp"
#include "server/core/log.hpp"

namespace allot::server {
namespace {

/// Between the steps of a task that has more to do. Requests are served meanwhile.
constexpr Duration breather{50};

/// Says whether it has more to do. One task that fails must not hold up the others.
bool tend(auto& task) {
  try {
    if constexpr (std::is_void_v<decltype(task.tend())>) {
      task.tend();
    } else {
      return task.tend();
    }
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  return false;
}

/// Another back end would find none of the runs, and could start none of the jobs.
void keep_to_one_backend(Store& store, const std::string& name) {
  const std::string document = "backend";
  const std::string last = store.document(document).value_or("local");
  if (last == name) return;
  if (!store.jobs({.since = never, .limit = 1}).empty()) {
    throw BadInput{
        fmt::format("this state folder has jobs of --backend {} that have not ended; end them first, or give --backend "
                    "{} a folder of its own",
                    last, name)};
  }
  store.put_document(document, name);
}

}  // namespace

Server::Server(Store& store, Backend& backend, Clock::Source clock, const Settings& settings)
    : scheduler_{store, backend, std::move(clock)},
      policy_{scheduler_, settings.watched_policy, settings.policy_encoding, settings.access},
      api_{scheduler_, settings.access, policy_},
      mail_notices_{scheduler_, settings.sendmail},
      pruner_{scheduler_, settings.retention} {
  keep_to_one_backend(store, backend_name(backend));
  bind_tokens_to_accounts(store.database(), scheduler_.now());
  scheduler_.engine();
}

Duration Server::advance() {
  tend(activity_);
  const bool awaits_demand = tend(demand_);
  const Duration sleep = scheduler_.advance();
  // After it, so that they see its runs' true ends, and pass its events on at once.
  const auto has_more = {awaits_demand,      tend(policy_),       tend(reason_publisher_), tend(budgets_),
                         tend(log_notices_), tend(mail_notices_), tend(*announcer_),       tend(deliveries_),
                         tend(*months_),     tend(pruner_)};
  tend(high_water_);
  tend(eraser_);
  return std::ranges::max(has_more) ? std::min(sleep, breather) : sleep;
}

}  // namespace allot::server
