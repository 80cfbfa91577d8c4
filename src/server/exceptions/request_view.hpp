// Requests as one caller sees them, with what that caller may do about each.
#pragma once

#include <optional>
#include <vector>

#include "server/api/fields.hpp"
#include "server/exceptions/request_offers.hpp"
#include "store/exception_requests.hpp"

namespace allot::server {

class RequestViews {
 public:
  explicit RequestViews(const Call& call) : call_{call} {}

  Json operator()(const ExceptionRequest& request);

 private:
  Json sources_of(const ExceptionRequest& request);

  const Call& call_;
  std::optional<Offers> offers_;  ///< Only for a caller who has something to decide.
};

/// Of the requests, those by which the team has more or less, or would.
Json mentions_of_team(Scheduler& scheduler, const std::vector<ExceptionRequest>& requests, const TeamStatus& team);

/// The requests that were open during the job's life, by which its team or one above has more or less, or would.
Json mentions_of_job(Scheduler& scheduler, const JobRecord& record);

}  // namespace allot::server
