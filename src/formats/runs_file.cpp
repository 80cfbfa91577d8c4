#include "formats/runs_file.hpp"

#include <fmt/core.h>

#include "formats/csv.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

std::string format_nodes(const Run& run) {
  std::string text;
  for (const Part& part : run.parts) {
    const std::string gpu = part.gpu ? fmt::format("/{}", *part.gpu) : "";
    text += fmt::format("{}{}{}:{}", text.empty() ? "" : " ", part.node, gpu, to_string(part.resources.gpus));
  }
  return text;
}

}  // namespace

std::string format_runs(std::span<const Run> runs, const std::function<std::string(JobId)>& job_name) {
  std::string text = "job,team,start,stop,end,nodes,charged,outcome,for,lost\n";
  for (const Run& run : runs) {
    ensure(run.end.has_value(), "a run that is written has an end");
    const Time end = run.end.value_or(never);
    text += fmt::format("{},{},{},{},{},{},{},{},{},{}\n", csv_cell(job_name(run.job)), csv_cell(run.team),
                        format_seconds(run.start), run.stop ? format_seconds(*run.stop) : "", format_seconds(end),
                        csv_cell(format_nodes(run)), format_seconds(run.charged_until(end) - run.start),
                        name_of(run.outcome), run.gave_way ? csv_cell(job_name(run.gave_way->to)) : "",
                        format_seconds(run.lost));
  }
  return text;
}

}  // namespace allot
