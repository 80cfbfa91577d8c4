#include "client/log_reader.hpp"

#include "http_client/url.hpp"
#include "model/errors.hpp"

namespace allot::client {

std::string job_path(std::string_view job) {
  if (job.empty()) throw BadInput{"the job's id is empty; did the command that should have printed it fail?"};
  return "/jobs/" + http_client::percent_encoded(job);
}

std::string LogReader::next(Duration patience) {
  Reply reply = client_.get_bytes(
      job_path(job_) + "/logs", {{"offset", std::to_string(offset_)}, {"wait", std::to_string(in_seconds(patience))}});
  const std::int64_t from = std::exchange(offset_, std::stoll(reply.headers.at("allot-next-offset")));
  has_gap_ = has_gap_ || (from >= 0 && offset_ - from > std::ssize(reply.body));
  done_ = reply.body.empty() && has_ended(named<JobState>(reply.headers.at("allot-job-state")).value());
  return std::move(reply.body);
}

}  // namespace allot::client
