#include "cli/setback_words.hpp"

#include <fmt/core.h>

#include "formats/plural.hpp"
#include "server/job_names.hpp"

namespace allot::cli {

std::vector<std::string> setback_in_words(const server::Setback& setback) {
  std::vector<std::string> lines;
  if (!setback.lost.empty()) {
    lines.push_back(fmt::format("Running then: {}. Those runs count as lost.", server::in_ranges(setback.lost)));
  }
  if (!setback.held.empty()) {
    lines.push_back(fmt::format("Put on hold: {}. Each may have run since; 'allot release' lets it run.",
                                server::in_ranges(setback.held)));
  }
  if (!setback.cancelled.empty()) {
    lines.push_back(fmt::format("To be cancelled: {}. Each depends on a job that was being ended then.",
                                server::in_ranges(setback.cancelled)));
  }
  if (setback.revoked_tokens > 0) {
    lines.push_back(fmt::format("Revoked: {}. Each may have been revoked since; 'allot token create' makes another.",
                                counted(setback.revoked_tokens, "token")));
  }
  lines.emplace_back("New jobs get much higher ids, so that none is used twice.");
  return lines;
}

}  // namespace allot::cli
