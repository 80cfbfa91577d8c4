#pragma once

#include <span>
#include <string>

#include "cli/replay/replay_chronicle.hpp"
#include "cli/replay/replay_report.hpp"

namespace allot::cli {

/// A replay's charts as one HTML file that needs nothing else. `compared` is shown if it has more than one.
std::string replay_page(const std::string& title, const ReplayChronicle& chronicle, std::span<const Replayed> compared);

}  // namespace allot::cli
