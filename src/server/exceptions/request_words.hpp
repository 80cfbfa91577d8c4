// Requests for exceptions, in words.
#pragma once

#include <string>

#include "model/policy.hpp"
#include "store/exception_requests.hpp"

namespace allot::server {

/// "8 more GPUs of guarantee".
std::string extra_in_words(const Exception& exception);

/// "8 more GPUs of guarantee for research/nlp, out of team research, until 2027-03-01 09:00".
std::string terms_in_words(const Exception& exception, const Zone& zone, Time now);

/// "request 12 is active: ", its terms, and the note of its last step.
std::string request_in_words(const ExceptionRequest& request, const Zone& zone, Time now);

/// "is pending", "was denied", "has expired".
std::string state_of_request_in_words(RequestState state);

/// Who would have more and who less, if it were approved.
std::string transfer_in_words(const Exception& exception, const Policy& policy, Time now);

}  // namespace allot::server
