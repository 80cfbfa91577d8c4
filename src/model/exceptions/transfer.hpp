// An exception moves something through the team tree: up from its source, and down to its team. The teams on the way
// up have less, those on the way down have more, and the team at which the way turns has what it had.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/exception.hpp"
#include "model/policy.hpp"

namespace allot {

/// 1 if the team has more by it, -1 if it has less, and otherwise 0.
int effect_on(std::string_view team, const Exception& exception);

/// The team above, or `whole_cluster`.
std::string parent_of(std::string_view team);

/// Where the way turns: the team within which the exception stays, or `whole_cluster`.
std::string confines_of(const Exception& exception);

/// Whether its source has less by it, rather than lie above its team.
inline bool is_given_up(const Exception& exception) { return effect_on(exception.from, exception) < 0; }

/// A reservation's nodes count as guarantee, so it moves as much of that.
constexpr bool moves_guarantee(Extra kind) { return kind == Extra::guarantee || kind == Extra::reservation; }

/// Guarantees, limits and reservations carry their own dates. A policy has a budget or a tier either now or not at all.
constexpr bool is_dated(Extra kind) { return kind != Extra::budget && kind != Extra::tier; }

/// The nodes that it holds, under the name "request-12".
Reservation reservation_of(const Exception& exception);

/// Changes the policy by it. Nothing may stand in its way.
void transfer(Policy& policy, const Exception& exception, std::span<const PoolSize> pools);

}  // namespace allot
