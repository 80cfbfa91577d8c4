// `allot simulate --html`.
#pragma once

#include <span>
#include <string>

#include "cli/offline/replay/replay_history.hpp"
#include "cli/offline/replay/replay_report.hpp"

namespace allot::cli {

/// A replay's charts as one HTML file that needs nothing else. `compared` is shown if it has more than one.
std::string replay_html(const std::string& title, const ReplayHistory& history, std::span<const Replayed> compared);

}  // namespace allot::cli
