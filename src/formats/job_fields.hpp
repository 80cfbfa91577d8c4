// The table of all that a user may say about a job. A new row needs a member in model/job.hpp, a stored name in
// store/stored_fields.hpp, and a key in server/api/views.cpp and formats/replay_files.cpp. To allow it on a cluster,
// list it in slurm/comments.cpp and kubernetes/pod_translator.cpp, under backends/.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/calendar.hpp"
#include "model/job.hpp"

namespace allot {

/// What a time needs to be read: the policy's zone and, on a live server, the present, for "+6h".
struct TimeContext {
  Zone zone;
  std::optional<Time> now;
};

/// Something that a user may say about a job: a column of the jobs file, a flag of `allot submit`, and a key of the
/// request over HTTP. Dependencies are not among them, since files and the server name jobs differently.
struct JobField {
  std::string_view name;   ///< "min_runtime"
  std::string_view value;  ///< What stands for the value in help: "DURATION"
  std::string_view help;
  /// Throws BadInput with what is wrong with the text; the caller adds the field and the place.
  void (*set)(JobRequest& job, std::string_view text, const TimeContext& times);

  /// "min-runtime"
  [[nodiscard]] std::string flag() const;
};

std::span<const JobField> job_fields();
const JobField* find_job_field(std::string_view name);

}  // namespace allot
