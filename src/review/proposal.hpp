// Proposes new guarantees and shares, and keeps those that a replay bears out.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "review/evidence.hpp"
#include "review/verdict.hpp"

namespace allot::review {

struct Bounds {
  Margin margin;  ///< No team may lose more than this, by all the changes together.
  int most_replays = 30;
  std::function<void(int replays)> on_replay;
};

/// A suggestion, and what came of checking it on top of those that were kept before it.
struct Attempt {
  std::string team;  ///< That it was to help.
  std::vector<std::string> changes;
  std::vector<std::string> evidence;
  bool is_kept = false;
  std::string result;  ///< In words.
};

struct Proposal {
  std::string text;  ///< The policy file.
  Setting setting;
  Trial trial;
  std::vector<Attempt> attempts;
  int replays = 0;
  int untried = 0;  ///< Suggestions for which no replay was left.

  [[nodiscard]] bool changes_anything() const;
};

/// `text` is the file of the present policy, and `baseline` and `evidence` are of the workload under it.
Proposal propose(const Workload& workload, const Setting& present, const std::string& text, const Trial& baseline,
                 std::span<const Evidence> evidence, const Bounds& bounds);

}  // namespace allot::review
