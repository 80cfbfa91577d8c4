#include "backends/slurm/run_book.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/policy.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot {

template <>
inline constexpr auto names<slurm::Halt> = std::to_array<std::string_view>({"none", "requeue", "cancel", "time-limit"});

}  // namespace allot

namespace allot::slurm {
namespace {

using Json = nlohmann::json;

constexpr int version = 1;

std::int64_t stored(Time time) { return time.time_since_epoch().count(); }
Time time_of(const Json& json) { return Time{Duration{json.get<std::int64_t>()}}; }

template <typename Enum>
Enum enum_of(const Json& json) {
  return named<Enum>(json.get<std::string>()).value();
}

Json stored(const RunEnd& end) {
  Json json{{"time", stored(end.time)}, {"told_to_stop", end.told_to_stop}, {"done", end.done}, {"again", end.again}};
  if (end.exit_code) json["exit_code"] = *end.exit_code;
  if (end.began) json["began"] = stored(*end.began);
  if (end.cause) json["cause"] = name_of(*end.cause);
  return json;
}

RunEnd end_of(const Json& json) {
  RunEnd end{.time = time_of(json.at("time")),
             .told_to_stop = json.at("told_to_stop"),
             .done = json.at("done"),
             .again = json.at("again")};
  if (json.contains("exit_code")) end.exit_code = json.at("exit_code").get<int>();
  if (json.contains("began")) end.began = time_of(json.at("began"));
  if (json.contains("cause")) end.cause = enum_of<Outcome>(json.at("cause"));
  return end;
}

Json stored(const SbatchJob& own) {
  return {{"ticket", own.ticket},
          {"user", own.spool.user},
          {"spool", own.spool.folder.string()},
          {"grace_ms", own.grace.count()},
          {"flags", own.flags},
          {"script", own.script},
          {"command", own.command},
          {"checkpoint_dir", own.checkpoint_dir},
          {"max_loss_ms", own.max_loss.count()}};
}

SbatchJob sbatch_job_of(const Json& json) {
  SbatchJob own;
  own.ticket = json.at("ticket");
  own.spool.user = json.at("user");
  own.spool.folder = json.at("spool").get<std::string>();
  own.grace = Duration{json.at("grace_ms").get<std::int64_t>()};
  own.flags = json.at("flags").get<Words>();
  own.script = json.at("script");
  own.command = json.value("command", "");
  own.checkpoint_dir = json.value("checkpoint_dir", "");
  own.max_loss = Duration{json.value("max_loss_ms", default_max_loss.count())};
  return own;
}

Json stored(const BookedRun& run) {
  Json json{{"run", number(run.id)},    {"job", number(run.job)},     {"slurm_id", run.slurm_id},
            {"restarts", run.restarts}, {"has_begun", run.has_begun}, {"halt", name_of(run.halt)},
            {"setback", run.backoff},   {"parts", Json::array()},     {"keeps_work", run.keeps_work}};
  for (const auto& [node, resources, members, gpu] : run.parts) {
    json["parts"].push_back({{"node", node},
                             {"gpus", resources.gpus.amount()},
                             {"cpus", resources.cpus},
                             {"memory", resources.memory},
                             {"named", resources.named.all()},
                             {"members", members}});
  }
  json["grace_ms"] = run.grace.count();
  if (run.began) json["began"] = stored(*run.began);
  if (run.warned_until) json["warned_until"] = stored(*run.warned_until);
  if (run.own) json["own"] = stored(*run.own);
  if (run.submitted) json["submitted"] = stored(*run.submitted);
  if (run.stop_lapses != never) json["stop_lapses"] = stored(run.stop_lapses);
  if (run.end) json["end"] = stored(*run.end);
  return json;
}

BookedRun run_of(const Json& json) {
  BookedRun run{.id = RunId{json.at("run").get<std::int64_t>()}, .job = JobId{json.at("job").get<std::int64_t>()}};
  for (const Json& part : json.at("parts")) {
    const Resources resources{.gpus = Gpus::of_hundredths(std::llround(part.at("gpus").get<double>() * Gpus::parts)),
                              .cpus = part.at("cpus"),
                              .memory = part.at("memory"),
                              .named = NamedAmounts{part.value("named", NamedAmounts::Map{})}};
    run.parts.push_back({part.at("node"), resources, part.value("members", std::vector<int>{})});
  }
  run.slurm_id = json.at("slurm_id");
  run.restarts = json.at("restarts");
  run.has_begun = json.at("has_begun");
  run.keeps_work = json.value("keeps_work", false);
  run.halt = enum_of<Halt>(json.at("halt"));
  run.backoff = json.at("setback");
  run.grace = Duration{json.value("grace_ms", Contract{}.grace.count())};
  if (json.contains("began")) run.began = time_of(json.at("began"));
  if (json.contains("warned_until")) run.warned_until = time_of(json.at("warned_until"));
  if (json.contains("own")) run.own = sbatch_job_of(json.at("own"));
  if (json.contains("submitted")) run.submitted = time_of(json.at("submitted"));
  if (json.contains("stop_lapses")) run.stop_lapses = time_of(json.at("stop_lapses"));
  if (json.contains("end")) run.end = end_of(json.at("end"));
  run.patience_since = os::now();
  return run;
}

}  // namespace

RunBook::RunBook(std::filesystem::path file) : file_{std::move(file)} {
  if (!exists(file_)) return;
  try {
    const Json book = Json::parse(os::read_file(file_).value_or(""));
    if (book.at("version") != version) throw std::runtime_error{"a later allot has written it"};
    for (const Json& json : book.at("runs")) {
      BookedRun run = run_of(json);
      runs_.emplace(run.id, std::move(run));
    }
  } catch (const std::exception& error) {
    throw std::runtime_error{
        fmt::format("cannot read {}, which says what Slurm runs for allot: {}", file_.string(), error.what())};
  }
}

void RunBook::save() {
  if (!has_changed_) return;
  Json book{{"version", version}, {"runs", Json::array()}};
  for (const auto& [id, run] : runs_) book["runs"].push_back(stored(run));
  os::replace_file(file_, book.dump(-1, ' ', false, Json::error_handler_t::replace), os::Survives::power_loss);
  has_changed_ = false;
}

}  // namespace allot::slurm
