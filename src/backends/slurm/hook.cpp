#include "backends/slurm/hook.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "os/files.hpp"

namespace allot::slurm {
namespace {

constexpr std::string_view answer_mark = "allot's hook is here: ";
constexpr std::string_view version_mark = "version 3 of ";
constexpr const char* empty_script = "#!/bin/sh\n";

void write_conf(const Settings& settings, const Mandate& mandate, const std::string& lists) {
  using enum std::filesystem::perms;
  os::replace_file(
      Mandate::file(settings),
      mandate.text() + "\n# Written by 'allot serve' and 'allot slurm leave' for job_submit.lua.\n" + lists,
      os::Survives::power_loss, owner_read | owner_write | group_read | others_read);
}

}  // namespace

std::string_view hook_text() {
  return
#include "job_submit.inc"
      ;
}

std::filesystem::path Mandate::file(const Settings& settings) {
  return std::filesystem::path{settings["SLURM_CONF"]}.replace_filename("allot.conf");
}

Mandate Mandate::parse(std::string_view text) {
  const Words words = list_in(text.substr(0, text.find('\n')), ' ');
  if (words.empty()) return {};
  return {.has_left = words.front() == "left", .partitions = {words.begin() + 1, words.end()}};
}

Mandate Mandate::read(const Settings& settings) { return parse(os::read_file(file(settings)).value_or("")); }

void Mandate::write(const Settings& settings) const {
  if (read(settings) != *this) write_conf(settings, *this, "");
}

std::string Mandate::text() const {
  return fmt::format("{}{}{}", has_left ? "left" : "govern", partitions.empty() ? "" : " ", fmt::join(partitions, " "));
}

bool Mandate::covers_any(const Words& names) const {
  return partitions.empty() || std::ranges::find_first_of(names, partitions) != names.end();
}

void write_gpu_partitions(const Settings& settings, const Words& with_gpus, const Words& with_whole_nodes) {
  const std::string before = os::read_file(Mandate::file(settings)).value_or("");
  const std::string lists =
      fmt::format("gpus {}\nwhole-nodes {}\n", fmt::join(with_gpus, " "), fmt::join(with_whole_nodes, " "));
  if (!before.ends_with(lists)) write_conf(settings, Mandate::parse(before), lists);
}

Hook Hook::ask(const Commands& slurm, const Settings& settings) {
  if (!settings.mentions("JobSubmitPlugins", "lua")) return {};
  // With a time limit, or a plugin that comes first may turn it away.
  const std::string said =
      slurm.attempt({"sbatch", "--test-only", "--job-name=allot-probe", "--time=1"}, {}, empty_script).errors;
  const std::size_t at = said.find(answer_mark);
  if (at == std::string::npos) return {.kind = Kind::foreign};
  return {.kind = Kind::allots,
          .mandate = Mandate::parse(said.substr(at + answer_mark.size())),
          .is_outdated = !said.substr(0, at).ends_with(version_mark)};
}

bool holds_every_job(const Commands& slurm, const std::string& partition) {
  const os::Captured answer = slurm.attempt({"sbatch", "--parsable", "--job-name=allot-probe", "--begin=now+52weeks",
                                             "--time=1", "--output=/dev/null", "--partition=" + partition},
                                            {}, empty_script);
  const std::optional<std::int64_t> number = leading_number(answer.output);
  if (!number && answer.complains_of("Batch job submission failed")) return false;
  if (!number) throw Failure{"sbatch failed, so it is unknown which jobs job_submit.lua holds"};
  const std::string id = std::to_string(*number);
  const os::Captured priority = slurm.attempt({"squeue", "--noheader", "--format=%Q", "--jobs=" + id});
  slurm.order({"scancel", id});
  if (!priority.succeeded()) throw Failure{"squeue failed, so it is unknown which jobs job_submit.lua holds"};
  return leading_number(priority.output) == 0;
}

}  // namespace allot::slurm
