// Requests as one caller sees them, with what that caller may do about each.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "server/api/fields.hpp"
#include "server/exceptions/request_offers.hpp"
#include "store/exception_requests.hpp"

namespace allot::server {

class RequestViews {
 public:
  RequestViews(const Call& call, const std::vector<ExceptionRequest>& requests);

  /// A list. Finding what each could come out of may take long, and needs nothing of the server.
  [[nodiscard]] Json all() const;

 private:
  Json views_ = Json::array();                  ///< But for their sources.
  std::map<std::size_t, Exception> to_decide_;  ///< By place in the list.
  std::optional<Offers> offers_;                ///< Only for a caller who has something to decide.
};

/// Of the requests, those by which the team has more or less, or would.
Json mentions_of_team(Scheduler& scheduler, const std::vector<ExceptionRequest>& requests, const TeamStatus& team);

/// The requests that were open during the job's life, by which its team or one above has more or less, or would.
Json mentions_of_job(Scheduler& scheduler, const JobRecord& record);

}  // namespace allot::server
