// What `allot review` prints, as text and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/offline/review/subject.hpp"
#include "review/proposal.hpp"

namespace allot::cli {

/// The present policy, with more GPUs.
struct Purchase {
  Gpus gpus;
  Node like;
  review::Trial trial;
};

/// Both policies, in a period that the proposal has not seen.
struct HeldOut {
  review::Trial present;
  review::Trial proposed;
};

/// All that a review has found.
struct ReviewFindings {
  review::Trial baseline;
  std::optional<review::Fidelity> fidelity;
  std::vector<review::Evidence> evidence;
  review::Proposal proposal;
  std::optional<HeldOut> held_out;
  std::vector<Purchase> purchases;
};

std::string findings_as_text(const ReviewFindings& findings, const Subject& subject);
Json findings_as_json(const ReviewFindings& findings, const Subject& subject);

}  // namespace allot::cli
