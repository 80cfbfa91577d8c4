#include "server/exceptions/request_words.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/plural.hpp"
#include "model/exceptions/obstacles.hpp"
#include "model/exceptions/transfer.hpp"

namespace allot::server {
namespace {

std::string to_the_second(Time time, const Zone& zone) {
  return zone.format(std::chrono::floor<std::chrono::seconds>(time));
}

/// Whether the team has anything of the kind that the exception could change.
bool has_its_kind(const Team& team, const Exception& exception) {
  if (exception.kind == Extra::limit) return !team.limit.empty();
  if (exception.kind == Extra::budget) return team.budget.has_value();
  if (exception.kind == Extra::tier) return std::ranges::count(team.tiers, exception.tier, &TierGrant::tier) > 0;
  return true;
}

}  // namespace

std::string extra_in_words(const Exception& exception) {
  const std::int64_t gpus = exception.gpus.count();
  const std::string in_pool = exception.pool == default_pool ? "" : " in pool " + exception.pool;
  if (exception.kind == Extra::budget) {
    const bool is_one = exception.gpu_time == std::chrono::hours{1};
    return fmt::format("{:.10g} more GPU-hour{} of budget", in_hours(exception.gpu_time), is_one ? "" : "s");
  }
  if (exception.kind == Extra::tier) return fmt::format("{} at the tier {}", counted(gpus, "GPU"), exception.tier);
  if (exception.kind == Extra::reservation) {
    const std::string nodes = exception.nodes.empty() ? "" : fmt::format(" on {}", fmt::join(exception.nodes, ", "));
    return fmt::format("a reservation of {}{}{}", counted(gpus, "GPU"), in_pool, nodes);
  }
  return fmt::format("{} of {}{}", counted(gpus, "more GPU"), name_of(exception.kind), in_pool);
}

std::string terms_in_words(const Exception& exception, const Zone& zone, Time now) {
  const std::string source = exception.from.empty() ? "" : ", out of " + source_in_words(exception);
  const Span& when = exception.when;
  const std::string start = when.from > now ? fmt::format("from {} ", to_the_second(when.from, zone)) : "";
  return fmt::format("{} for {}{}, {}until {}", extra_in_words(exception), exception.team, source, start,
                     to_the_second(when.until, zone));
}

std::string state_of_request_in_words(RequestState state) {
  const bool by_itself = state == RequestState::lapsed || state == RequestState::expired;
  const char* verb = by_itself ? "has" : "was";
  return fmt::format("{} {}", is_open(state) ? "is" : verb, name_of(state));
}

std::string request_in_words(const ExceptionRequest& request, const Zone& zone, Time now) {
  const RequestStep& step = request.steps.back();
  const bool names_who = !step.by.empty() && !is_open(step.state);
  return fmt::format("request {} {}{}: {}{}", request.id(), state_of_request_in_words(step.state),
                     names_who ? " by " + step.by : "", terms_in_words(request.exception, zone, now),
                     step.note.empty() ? "" : " (" + step.note + ")");
}

std::string transfer_in_words(const Exception& exception, const Policy& policy, Time now) {
  std::string text = fmt::format("{}, which {} {}", extra_in_words(exception), source_in_words(exception),
                                 is_given_up(exception) ? "gives up" : "can spare");
  std::vector<std::string> raised;
  for (const Team* team : policy.lineage(exception.team)) {
    const bool is_between = team->path != exception.team && effect_on(team->path, exception) > 0;
    if (is_between && has_its_kind(*team, exception)) raised.push_back(team->path);
  }
  if (!raised.empty()) text += fmt::format(", by way of {}", fmt::join(raised, " and "));
  if (exception.when.from > now) text += ", from " + to_the_second(exception.when.from, policy.zone);
  return text;
}

}  // namespace allot::server
