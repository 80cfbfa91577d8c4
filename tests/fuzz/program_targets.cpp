#include <algorithm>
#include <array>
#include <string>
#include <tuple>

#include "backends/kubernetes/objects.hpp"
#include "backends/slurm/constraint.hpp"
#include "backends/slurm/job_table.hpp"
#include "backends/slurm/nodes.hpp"
#include "fuzz/targets.hpp"
#include "gpus/dcgm.hpp"
#include "server/auth/proxies.hpp"
#include "server/http/http.hpp"
#include "server/jobs/submission.hpp"
#include "server/notifications/webhooks/webhook_url.hpp"

namespace allot::fuzz {
namespace {

/// With the format's secret words in place of each '|' and each line's end.
std::string sealed(std::string_view text, const slurm::SealedFormat& format) {
  const std::string& layout = format.text();
  const std::string field_end = layout.substr(layout.find('~'), layout.find(',') - layout.find('~'));
  const std::string row_end = layout.substr(layout.find('^')) + '\n';
  std::string output;
  for (const char letter : text) {
    if (letter == '|' || letter == '\n') {
      output += letter == '|' ? field_end : row_end;
    } else {
      output += letter;
    }
  }
  return output;
}

void live_squeue(std::string_view text) try {
  static const slurm::JobTable empty;
  slurm::JobTable queue = empty;
  const std::string output = sealed(text, queue.format());
  for (const std::string_view row : queue.format().rows(output)) {
    // Millions are legal, and under the sanitizers take longer than a fuzzer waits.
    if (slurm::read_row(queue.format().fields(row), {}).tasks.size() > 1000) return;
  }
  const slurm::JobTable::Sources sources{.exclusions = [&] { return std::string{text}; },
                                         .details = [&](const std::string&) { return std::string{text}; }};
  for (const std::string& id : queue.take(output, sources)) {
    const slurm::SqueueRow& row = *queue.find(id);
    std::ignore = std::tuple{row.is_delayed_by_requeue(), row.exit_code()};
  }
} catch (const slurm::Failure& failure) {
  throw BadInput{failure.what()};
}

void live_sinfo(std::string_view text) try {
  std::ignore = slurm::SlurmNodes::read(sealed(text, slurm::SlurmNodes::format()), {}).cluster();
} catch (const slurm::Failure& failure) {
  throw BadInput{failure.what()};
}

void comment(std::string_view text) {
  std::ignore = slurm::AdminComment::read(text).text();
  const slurm::Comment said = slurm::Comment::read(text);
  std::ignore = std::tuple{said.text(), said.ticket()};
  JobRequest request;
  said.apply_to(request);
}

void constraint(std::string_view text) { slurm::rule_for_constraint(std::string{text}); }

void kubernetes_object(std::string_view text) {
  static kubernetes::JsonReader reader;
  const kubernetes::JsonView object = reader.read(text);
  if (!object.exists()) throw BadInput{"this is not JSON"};
  kubernetes::read_pod(object, {});
  kubernetes::read_node(object, {});
  kubernetes::read_job(object);
}

void quantity(std::string_view text) { ensure(kubernetes::read_quantity(text, 1000) >= 0, "no amount is negative"); }

void dcgm(std::string_view text) {
  for (const gpus::ExportedGpu& gpu : gpus::read_dcgm_metrics(text)) {
    const double activity = gpu.reading.activity.value_or(0);
    ensure(activity >= 0 && activity <= 1, "activity is a fraction");
  }
}

void http_target(std::string_view text) {
  ensure(std::ranges::count(http::parse_target(text).segments, "") == 0, "a path has no empty segment");
}

void address(std::string_view text) {
  const auto proxy = [](std::string_view network) {
    if (network.starts_with("user:")) throw BadInput{"this would ask the machine about an account"};
    std::ignore = server::ProxyAddress::parse(network).covers_loopback();
  };
  read_as_any(text, {[](std::string_view place) { http::parse_address(place); },
                     [](std::string_view url) { server::parse_webhook_url(url); }, proxy});
}

void job_array(std::string_view text) { ensure(!server::parse_array(text).indexes.empty(), "an array has a job"); }

constexpr auto targets_of_programs = std::to_array<Target>({
    {"live-squeue", live_squeue},
    {"live-sinfo", live_sinfo},
    {"comment", comment},
    {"constraint", constraint},
    {"kubernetes", kubernetes_object},
    {"quantity", quantity},
    {"dcgm", dcgm},
    {"http-target", http_target},
    {"address", address},
    {"array", job_array},
});

}  // namespace

std::span<const Target> program_targets() { return targets_of_programs; }

}  // namespace allot::fuzz
