#include "backends/local/run_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <tuple>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include "os/clocks.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace allot::local {
namespace {

using Json = nlohmann::json;

/// The first part of a claim. It is always as long, so that neither it nor the end needs new room on a full disk.
constexpr std::size_t sign_size = 160;

/// What a loss of power cut short counts as missing.
std::optional<Json> read_json(const std::filesystem::path& path, std::size_t from = 0,
                              std::size_t size = std::string::npos) {
  const std::string text = os::read_file(path).value_or("");
  Json json = Json::parse(std::string_view{text}.substr(std::min(from, text.size()), size), nullptr, false);
  if (!json.is_object()) return std::nullopt;
  return json;
}

Json json_of(const Moment& moment) {
  return {{"time_ms", moment.by_clock.time_since_epoch().count()},
          {"boot", moment.boot},
          {"since_boot_ms", moment.since_boot.count()}};
}

Moment moment_in(const Json& json) {
  return {.by_clock = Time{Duration{json.at("time_ms").get<std::int64_t>()}},
          .boot = json.at("boot").get<std::string>(),
          .since_boot = Duration{json.at("since_boot_ms").get<std::int64_t>()}};
}

/// For a Cgroup or a DoneFile.
template <typename Place>
void put_place(Json& json, const char* key, const std::optional<Place>& place) {
  if (place) json[key] = place->path().string();
}

template <typename Place>
void get_place(const Json& json, const char* key, std::optional<Place>& place) {
  if (json.contains(key)) place.emplace(json.at(key).get<std::string>());
}

void put_isolation(Json& json, const Assignment& assignment) {
  json["account"] = assignment.account;
  json["open_files"] = assignment.open_files;
  put_place(json, "done", assignment.done);
  put_place(json, "cgroup", assignment.cgroup);
  put_place(json, "supervisors_cgroup", assignment.supervisors_cgroup);
  json["millicpus"] = assignment.confines.cpus;
  json["memory"] = assignment.confines.memory;
  for (const DeviceNumber& device : assignment.confines.closed) json["closed"].push_back({device.major, device.minor});
}

void get_isolation(const Json& json, Assignment& assignment) {
  json.at("account").get_to(assignment.account);
  json.at("open_files").get_to(assignment.open_files);
  get_place(json, "done", assignment.done);
  get_place(json, "cgroup", assignment.cgroup);
  get_place(json, "supervisors_cgroup", assignment.supervisors_cgroup);
  json.at("millicpus").get_to(assignment.confines.cpus);
  json.at("memory").get_to(assignment.confines.memory);
  for (const Json& device : json.value("closed", Json::array())) {
    assignment.confines.closed.push_back({device.at(0).get<std::uint32_t>(), device.at(1).get<std::uint32_t>()});
  }
}

void put_files(Json& json, const Assignment& assignment) {
  const JobCommand& command = assignment.command;
  json["job"] = number(assignment.job);
  json["max_loss_ms"] = assignment.max_loss.count();
  json["checkpoint_dir"] = command.checkpoint_dir;
  json["output"] = command.output;
  json["logs_terminal"] = command.logs_terminal;
  if (command.umask) json["umask"] = *command.umask;
}

/// An assignment that the first release wrote has none of these, and its terminal is logged.
void get_files(const Json& json, Assignment& assignment) {
  JobCommand& command = assignment.command;
  assignment.job = JobId{json.value("job", std::int64_t{0})};
  assignment.max_loss = Duration{json.value("max_loss_ms", default_max_loss.count())};
  command.checkpoint_dir = json.value("checkpoint_dir", "");
  command.output = json.value("output", "");
  command.logs_terminal = json.value("logs_terminal", true);
  if (json.contains("umask")) command.umask = json.at("umask").get<int>();
}

/// Wakes whoever listens on the pipe, if anyone does.
void ring(const std::filesystem::path& doorbell) {
  // Opened for reading too, so that the write cannot raise SIGPIPE. If the pipe is full, it has been rung enough.
  std::ignore = os::Descriptor::try_open(doorbell, O_RDWR | O_NONBLOCK).write_some("!");
}

}  // namespace

void make_pipe(const std::filesystem::path& path) {
  if (::mkfifo(path.c_str(), S_IRUSR | S_IWUSR) != 0 && errno != EEXIST) os::throw_errno("make " + path.string());
}

std::filesystem::path RunFolder::done(const Assignment& assignment) const {
  return assignment.done ? assignment.done->path() : path_ / done_name;
}

bool RunFolder::is_done(const Assignment& assignment) const {
  return assignment.done ? assignment.done->examine(done_name).has_value() : exists(symlink_status(done(assignment)));
}

std::filesystem::path RunFolder::saved(const Assignment& assignment) const {
  return done(assignment).replace_filename(saved_name);
}

std::optional<std::chrono::nanoseconds> RunFolder::last_touch(const Assignment& assignment) const {
  std::optional<struct stat> about;
  if (assignment.done) {
    about = assignment.done->examine(saved_name);
  } else if (::lstat(saved(assignment).c_str(), &about.emplace()) != 0) {
    about.reset();
  }
  if (!about) return std::nullopt;
  return std::chrono::seconds{about->st_ctim.tv_sec} + std::chrono::nanoseconds{about->st_ctim.tv_nsec};
}

void RunFolder::create(const Assignment& assignment) const {
  const JobCommand& command = assignment.command;
  os::make_private_folder(path_);
  make_pipe(doorbell());
  if (command.input != Input::none) make_pipe(input());
  if (command.input == Input::terminal) resize_terminal(command.terminal);
  Json json{{"arguments", command.arguments},       {"directory", command.directory},
            {"environment", command.environment},   {"input", name_of(command.input)},
            {"grace_ms", assignment.grace.count()}, {"devices", assignment.devices},
            {"log", assignment.log.string()}};
  if (assignment.shared_gpu) json["shared_gpu"] = *assignment.shared_gpu;
  put_files(json, assignment);
  put_isolation(json, assignment);
  if (command.input != Input::none) note_reader(0);
  // No supervisor reads it before it is whole.
  if (!os::Descriptor::open(path_ / "assignment.json", O_WRONLY | O_CREAT | O_TRUNC).write_all(json.dump())) {
    os::throw_errno("write in " + path_.string());
  }
}

std::optional<Assignment> RunFolder::assignment() const {
  const std::optional<Json> json = read_json(path_ / "assignment.json");
  if (!json) return std::nullopt;
  Assignment assignment;
  json->at("arguments").get_to(assignment.command.arguments);
  json->at("directory").get_to(assignment.command.directory);
  json->at("environment").get_to(assignment.command.environment);
  json->at("devices").get_to(assignment.devices);
  if (json->contains("shared_gpu")) assignment.shared_gpu = json->at("shared_gpu").get<int>();
  assignment.command.input = named<Input>(json->at("input").get<std::string>()).value_or(Input::none);
  assignment.grace = Duration{json->at("grace_ms").get<std::int64_t>()};
  assignment.log = json->at("log").get<std::string>();
  get_files(*json, assignment);
  get_isolation(*json, assignment);
  return assignment;
}

void RunFolder::erase_environment() const {
  try {
    std::optional<Json> json = read_json(path_ / "assignment.json");
    if (!json) return;
    (*json)["environment"] = Json::object();
    os::replace_file(path_ / "assignment.json", json->dump(), os::Survives::crash);
  } catch (const std::system_error&) {
    return;  // A full disk must not keep the run from starting. The server removes the folder in the end.
  }
}

bool RunFolder::claim() const {
  // A second name costs the file system much less than a new file.
  if (::link(lock().c_str(), claim_file().c_str()) != 0) {
    if (errno != EEXIST) os::throw_errno("claim " + path_.string());
    return false;
  }
  os::sync_folder(path_.parent_path());
  return true;
}

void RunFolder::order(const char* name) const {
  // A loss of power may take the folder, and then there is nobody to obey.
  if (!os::Descriptor::try_open(path_ / name, O_WRONLY | O_CREAT).is_open() && errno != ENOENT) {
    os::throw_errno("write in " + path_.string());
  }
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

void RunFolder::note_reader(std::int64_t offset) const {
  // Always as long, so that one write replaces it.
  const std::string note = fmt::format(R"({{"offset":{:20},"since_boot_ms":{:20}}})", offset, os::uptime().count());
  std::ignore = os::Descriptor::try_open(path_ / "reader.json", O_WRONLY | O_CREAT).write_some(note);
}

std::optional<std::int64_t> RunFolder::reader(Duration within) const {
  const std::optional<Json> json = read_json(path_ / "reader.json");
  if (!json || os::uptime() - Duration{json->at("since_boot_ms").get<std::int64_t>()} > within) return std::nullopt;
  return json->at("offset").get<std::int64_t>();
}

void RunFolder::record_saves(const std::optional<Moment>& latest, const std::string& problem) const {
  Json json{{"problem", problem}};
  if (latest) json["latest"] = json_of(*latest);
  os::replace_file(path_ / "saves.json", json.dump(-1, ' ', false, Json::error_handler_t::replace),
                   os::Survives::crash);
  ring(servers_doorbell());
}

SaveReport RunFolder::saves() const {
  const std::optional<Json> json = read_json(path_ / "saves.json");
  if (!json) return {};
  SaveReport report{.problem = json->at("problem").get<std::string>()};
  if (json->contains("latest")) report.latest = moment_in(json->at("latest")).time();
  return report;
}

void RunFolder::give_sign_of_life() const {
  std::string sign = json_of(Moment::now()).dump();
  sign.resize(sign_size, ' ');
  std::ignore = os::Descriptor::try_open(claim_file(), O_WRONLY).write_some(sign);
}

std::optional<Moment> RunFolder::last_sign_of_life() const {
  const std::optional<Json> json = read_json(claim_file(), 0, sign_size);
  if (!json) return std::nullopt;
  return moment_in(*json);
}

void RunFolder::record(const RunEnd& end, const Moment& moment) const {
  Json json = json_of(moment);
  json["told_to_stop"] = end.told_to_stop;
  json["done"] = end.done;
  if (end.exit_code) json["exit_code"] = *end.exit_code;
  const bool was_claimed = exists(claim_file());
  const auto file = os::Descriptor::open(claim_file(), O_WRONLY | O_CREAT);
  const std::string action = "record the end of " + path_.string();
  if (::lseek(file.get(), sign_size, SEEK_SET) < 0 || !file.write_all(json.dump())) os::throw_errno(action);
  ring(servers_doorbell());  // It need not wait for the sync, since it stores the end before it acts on it.
  if (::fdatasync(file.get()) != 0) os::throw_errno(action);
  if (!was_claimed) os::sync_folder(path_.parent_path());
}

std::optional<RunEnd> RunFolder::end() const {
  std::error_code no_claim;
  if (file_size(claim_file(), no_claim) <= sign_size || no_claim) return std::nullopt;
  const std::optional<Json> json = read_json(claim_file(), sign_size);
  if (!json) return std::nullopt;
  RunEnd end{.time = moment_in(*json).time(),
             .told_to_stop = json->at("told_to_stop").get<bool>(),
             .done = json->at("done").get<bool>()};
  if (json->contains("exit_code")) end.exit_code = json->at("exit_code").get<int>();
  return end;
}

void RunFolder::remove() const {
  std::error_code failure;
  // The claim goes last: while the lock is there, it alone keeps the run from being claimed again.
  remove_all(path_, failure);
  if (!failure) std::filesystem::remove(claim_file(), failure);
}

}  // namespace allot::local
