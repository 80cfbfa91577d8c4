#include "backends/local/run_folder.hpp"

#include <cerrno>
#include <tuple>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace allot::local {
namespace {

using Json = nlohmann::json;

/// A file that a loss of power cut short counts as missing.
std::optional<Json> read_json(const std::filesystem::path& path) {
  Json json = Json::parse(os::read_file(path).value_or(""), nullptr, false);
  if (!json.is_object()) return std::nullopt;
  return json;
}

}  // namespace

void make_pipe(const std::filesystem::path& path) {
  if (::mkfifo(path.c_str(), S_IRUSR | S_IWUSR) != 0 && errno != EEXIST) os::throw_errno("make " + path.string());
}

void ring(const std::filesystem::path& doorbell) {
  // Opened for reading too, so that the write cannot raise SIGPIPE. If the pipe is full, it has been rung enough.
  std::ignore = os::Descriptor::try_open(doorbell, O_RDWR | O_NONBLOCK).write_some("!");
}

void RunFolder::create(const Assignment& assignment) const {
  const JobCommand& command = assignment.command;
  os::make_private_folder(path_);
  make_pipe(doorbell());
  if (command.input != Input::none) make_pipe(input());
  if (command.input == Input::terminal) resize_terminal(command.terminal);
  const Json json{{"arguments", command.arguments},       {"directory", command.directory},
                  {"environment", command.environment},   {"input", name_of(command.input)},
                  {"grace_ms", assignment.grace.count()}, {"devices", assignment.devices},
                  {"log", assignment.log.string()}};
  os::replace_file(path_ / "assignment.json", json.dump(), os::Survives::crash);
}

std::optional<Assignment> RunFolder::assignment() const {
  const std::optional<Json> json = read_json(path_ / "assignment.json");
  if (!json) return std::nullopt;
  Assignment assignment;
  json->at("arguments").get_to(assignment.command.arguments);
  json->at("directory").get_to(assignment.command.directory);
  json->at("environment").get_to(assignment.command.environment);
  json->at("devices").get_to(assignment.devices);
  assignment.command.input = named<Input>(json->at("input").get<std::string>()).value_or(Input::none);
  assignment.grace = Duration{json->at("grace_ms").get<std::int64_t>()};
  assignment.log = json->at("log").get<std::string>();
  return assignment;
}

bool RunFolder::claim() const {
  if (!os::Descriptor::try_open(path_ / "claimed", O_WRONLY | O_CREAT | O_EXCL).is_open()) {
    if (errno != EEXIST) os::throw_errno("claim " + path_.string());
    return false;
  }
  os::sync_folder(path_);
  os::sync_folder(path_.parent_path());
  return true;
}

bool RunFolder::is_claimed() const { return exists(path_ / "claimed"); }

void RunFolder::order(const char* name) const {
  os::Descriptor::open(path_ / name, O_WRONLY | O_CREAT);
  ring(doorbell());
}

void RunFolder::resize_terminal(TerminalSize size) const {
  const Json json{{"rows", size.rows}, {"columns", size.columns}};
  os::replace_file(path_ / "terminal.json", json.dump(), os::Survives::crash);
  ring(doorbell());
}

std::optional<TerminalSize> RunFolder::terminal_size() const {
  const std::optional<Json> json = read_json(path_ / "terminal.json");
  if (!json) return std::nullopt;
  return TerminalSize{.rows = json->at("rows").get<std::uint16_t>(),
                      .columns = json->at("columns").get<std::uint16_t>()};
}

void RunFolder::record(const RunEnd& end) const {
  Json json{{"time_ms", end.time.time_since_epoch().count()}, {"told_to_stop", end.told_to_stop}, {"done", end.done}};
  if (end.exit_code) json["exit_code"] = *end.exit_code;
  os::replace_file(path_ / "end.json", json.dump(), os::Survives::power_loss);
}

std::optional<RunEnd> RunFolder::end() const {
  const std::optional<Json> json = read_json(path_ / "end.json");
  if (!json) return std::nullopt;
  RunEnd end{.time = Time{Duration{json->at("time_ms").get<std::int64_t>()}},
             .told_to_stop = json->at("told_to_stop").get<bool>(),
             .done = json->at("done").get<bool>()};
  if (json->contains("exit_code")) end.exit_code = json->at("exit_code").get<int>();
  return end;
}

}  // namespace allot::local
