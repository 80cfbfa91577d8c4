// What can be said of guarantees over a span of time without looking at each team at each instant.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/policy.hpp"

namespace allot {

/// What the rule gives whenever it matches.
Gpus size_of(const AmountRule& rule, const PoolSize& pool);

/// The parts of the span that between them show every case of the rules: a cycle from its start, and from each date.
std::vector<Span> telling_spans(const Amount& rules, const Span& span);

/// The guarantees of some teams and of all below them.
Amount guarantees_of(std::span<const Team> teams);

/// The sum of the teams' guarantees is never more than this in the span. It may never be as much.
Gpus most_guaranteed(std::span<const Team> teams, const PoolSize& pool, const Span& span);

/// The first instant of the span at which the team's guarantee exceeds the sum of its children's by less than `wanted`.
/// With no team, that is asked of the pool and the teams at the top.
std::optional<Time> first_shortage(const Policy& policy, const Team* team, const PoolSize& pool, const Span& span,
                                   Gpus wanted);

}  // namespace allot
