// Two trials side by side, as text and as JSON.
#pragma once

#include <optional>
#include <string>

#include "cli/offline/replay/replay_report.hpp"
#include "cli/offline/review/subject.hpp"

namespace allot::cli {

/// "from 2027-03-01 00:00 until 2027-03-31 00:00".
std::string period_in_words(const Span& span, const Zone& zone);
bool has_nothing(const review::Trial& trial);
/// Their range.
std::string delays_in_words(const review::Fates& fates, Duration Distribution::* which = &Distribution::mean);
/// "2 teams gain and 1 loses".
std::string tally_in_words(const review::Trial& before, const review::Trial& after, const review::Margin& margin);

/// The whole cluster, then each team, then how those that lose do so. `heading` names the second trial.
std::string comparison_as_text(const review::Trial& before, const review::Trial& after, const review::Margin& margin,
                               const std::string& heading);
Json comparison_as_json(const review::Trial& before, const review::Trial& after, const review::Margin& margin);

/// How far the replay under the present policy can be trusted.
std::string fidelity_as_text(const std::optional<review::Fidelity>& fidelity, const review::Trial& baseline,
                             const Subject& subject);
/// With the margin and the subject's notes.
Json fidelity_as_json(const std::optional<review::Fidelity>& fidelity, const Subject& subject);

}  // namespace allot::cli
