#include "cli/admin/recovery_words.hpp"

#include <fmt/core.h>

#include "formats/plural.hpp"
#include "server/jobs/job_names.hpp"

namespace allot::cli {

std::vector<std::string> recovery_in_words(const server::Recovery& recovery) {
  std::vector<std::string> lines;
  if (!recovery.lost.empty()) {
    lines.push_back(fmt::format("Running then: {}. Those runs count as lost.", server::in_ranges(recovery.lost)));
  }
  if (!recovery.held.empty()) {
    lines.push_back(fmt::format("Put on hold: {}. Each may have run since; 'allot release' lets it run.",
                                server::in_ranges(recovery.held)));
  }
  if (!recovery.cancelled.empty()) {
    lines.push_back(fmt::format("To be cancelled: {}. Each depends on a job that was being ended then.",
                                server::in_ranges(recovery.cancelled)));
  }
  if (recovery.revoked_tokens > 0) {
    lines.push_back(fmt::format("Revoked: {}. Each may have been revoked since; 'allot token create' makes another.",
                                counted(recovery.revoked_tokens, "token")));
  }
  lines.emplace_back("New jobs get much higher ids, so that none is used twice.");
  return lines;
}

}  // namespace allot::cli
