#include "formats/policy/policy_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/plural.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

std::string in_pool(const std::string& pool) { return pool.empty() ? "" : " in pool " + pool; }

std::string during(const Window& window, const Zone& zone) {
  return window == Window{} ? "" : ' ' + format_window(window, zone);
}

}  // namespace

std::string describe(const Amount& rules, const Zone& zone) {
  std::string text;
  const AmountRule* previous = nullptr;
  for (const AmountRule& rule : rules) {
    if (previous != nullptr) text += rule.pool.empty() || rule.pool == previous->pool ? ", else " : ", ";
    const auto* percent = std::get_if<Percent>(&rule.gpus);
    text += percent != nullptr ? format_thousandths(percent->value) + '%'
                               : std::to_string(std::get<Gpus>(rule.gpus).count());
    text += in_pool(rule.pool) + during(rule.when, zone);
    previous = &rule;
  }
  return text;
}

std::string describe(const Budget& budget, const Zone& zone) {
  std::string text = format_gpu_hours(budget.amount) + " GPU-hours";
  if (const auto* grant = std::get_if<Span>(&budget.per)) {
    text += during({.from = grant->from == Time{} ? Window{}.from : grant->from, .until = grant->until}, zone);
  } else {
    text += fmt::format(" per {}", name_of(std::get<Period>(budget.per)));
  }
  for (const auto& [model, weight] : budget.weights)
    text += fmt::format(", {} at {}x", model, format_thousandths(weight));
  return fmt::format("{}, then {}", text, name_of(budget.then));
}

std::string describe(const Reservation& reservation, const Zone& zone) {
  std::string held = fmt::format("{}", fmt::join(reservation.nodes, ", "));
  if (reservation.gpus) held = fmt::format("{}{}", in_words(*reservation.gpus), held.empty() ? "" : " on " + held);
  return fmt::format("{}{} for {}{}{}", held, in_pool(reservation.pool), reservation.team,
                     during(reservation.when, zone), reservation.lend ? "" : ", never lent");
}

std::string describe(const Service& service) {
  return fmt::format("{}{} of {} for {}, each meeting a demand of {} after {}{}",
                     service.min_replicas < service.max_replicas ? fmt::format("{} to ", service.min_replicas) : "",
                     counted(service.max_replicas, "replica"), in_words(service.replica.resources.gpus),
                     service.replica.team, service.per_replica, to_string(service.warm_up),
                     service.deployment.empty() ? "" : ", as the pods of Deployment " + service.deployment);
}

std::string describe(const Planning& planning) {
  return fmt::format("planned {} ahead in steps of {}", to_string(planning.horizon), to_string(planning.step));
}

std::string format_gpu_hours(GpuTime time) { return format_thousandths(time / (GpuTime{std::chrono::hours{1}} / one)); }

}  // namespace allot
