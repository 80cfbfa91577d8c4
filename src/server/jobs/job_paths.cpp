#include "server/jobs/job_paths.hpp"

#include <filesystem>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot::server {
namespace {

std::string filled_in(const std::string& pattern, JobId job, const ArrayMember& member, const char* percent = "%") {
  return absl::StrReplaceAll(pattern, {{"%%", percent},
                                       {"%j", std::to_string(number(job))},
                                       {"%A", std::to_string(number(member.array))},
                                       {"%a", std::to_string(member.index)}});
}

}  // namespace

std::string parse_job_path(std::string_view text) {
  std::string pattern{text};
  if (pattern.empty()) throw BadInput{"the path is empty; give one, or leave it out"};
  if (filled_in(pattern, {}, {}, "").find('%') == std::string::npos) return pattern;
  throw BadInput{fmt::format("in {}, % can begin only %j (the job's id), %A (its array's), %a (its index) or %%",
                             in_quotes(text))};
}

bool is_for_one_job(const std::string& pattern) {
  return filled_in(pattern, JobId{1}, {.index = 1}) != filled_in(pattern, JobId{2}, {.index = 2});
}

std::string path_for(const Job& job, const JobCommand& command, const std::string& pattern) {
  if (pattern.empty()) return "";
  return std::filesystem::path{command.directory} /
         filled_in(pattern, job.id, job.request.array.value_or(ArrayMember{.array = job.id}));
}

}  // namespace allot::server
