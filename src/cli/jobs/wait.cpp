#include "cli/framework/answers.hpp"

namespace allot::cli {
namespace {

int wait(const Arguments& arguments) {
  Client client;
  client.outlast_restarts();
  // All are asked for first, so that a wrong id is not found out hours later.
  Json jobs = Json::array();
  const std::vector<std::string>& ids = arguments.all("ID");
  for (const std::string& id : ids) jobs.push_back(client.get(job_path(id) + "/result"));
  int status = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    while (jobs[i].at("ended").is_null()) jobs[i] = client.get(job_path(ids[i]) + "/result", {{"wait", "30"}});
    const int own = report_end(jobs[i]);
    if (status == 0) status = own;
  }
  print_json(arguments, ids.size() == 1 ? jobs.front() : jobs);
  return status;
}

}  // namespace

Command wait_command() {
  return {
      .name = "wait",
      .summary = "Wait for jobs to end, and exit with their status",
      .positionals = {jobs_positional()},
      .flags = {json_flag()},
      .details =
          "The status is that of the first job that did not finish. One that was cancelled or stopped never gives 0.",
      .run = wait};
}

}  // namespace allot::cli
