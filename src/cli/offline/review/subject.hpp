// The history that `whatif` and `review` replay: the server's, or that of files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/framework/answers.hpp"
#include "cli/offline/replay/replay.hpp"
#include "review/verdict.hpp"

namespace allot::cli {

struct Subject {
  Inputs inputs;
  NamedText policy;
  bool is_live = false;
  Time from;
  std::optional<Time> until;       ///< Otherwise each replay goes on until its last job has ended.
  std::vector<std::string> notes;  ///< Where the jobs differ from the real ones.
  review::Margin margin;
  int replays = 5;  ///< Of each setting.

  [[nodiscard]] review::Setting setting() const { return {inputs.policy, inputs.cluster}; }
  [[nodiscard]] review::Workload workload(Time begins, std::optional<Time> ends) const;
  /// The end of the period or, if it has none, the last submission.
  [[nodiscard]] Time end() const;
  /// What the replays assume, and how their figures are to be read.
  [[nodiscard]] std::vector<std::string> method() const;
  /// Nothing if it is not known what really happened.
  [[nodiscard]] std::optional<review::Fidelity> fidelity(const review::Workload& workload,
                                                         const review::Trial& baseline) const;
};

/// "30%" or "30", up to 1000.
int parse_percent(std::string_view text, int least);

/// Those that choose the history, the period and the margin.
std::vector<Option> subject_options();
Subject read_subject(const Arguments& arguments);

/// The server's answer for the period of `--from` and `--until`, and `lead_in` before it. Its `from` is the period's.
Json fetch_history(const Arguments& arguments, Duration lead_in);

}  // namespace allot::cli
