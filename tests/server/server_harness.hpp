// A whole server but its socket, in made-up time.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <nlohmann/json.hpp>

#include "backends/cluster_manager.hpp"
#include "formats/scratch_folder.hpp"
#include "server/server.hpp"

namespace allot::server {

using Json = nlohmann::ordered_json;

/// It has whatever news a test gives it, and notes its orders.
class FakeManager final : public Manager {
 public:
  [[nodiscard]] std::string name() const override { return has_users ? "slurm" : "kubernetes"; }
  [[nodiscard]] bool observes() const override { return only_observes; }
  [[nodiscard]] bool knows_users() const override { return has_users; }
  News refresh() override;
  Clearance clear(const Job& /*job*/, const std::string& /*account*/, const std::string& /*home*/) override {
    return {};
  }
  void tell(const std::string& job, const Notice& notice) override { notices[job] = notice; }
  void dismiss(const std::string& job, const std::string& why) override { dismissed[job] = why; }
  void set_drained(const std::set<std::string>& nodes) override { drained = nodes; }
  void resume(const std::string& node) override { resumed.insert(node); }
  void scale(const std::string& deployment, int replicas) override { scales[deployment] = replicas; }

  bool only_observes = false;
  bool has_users = true;
  std::map<std::string, OutsideJob> jobs;
  std::map<std::string, OutsideJob> reported;  ///< A restart forgets these.
  News more;                                   ///< For the next time. Its trouble lasts.
  std::map<std::string, Notice> notices;
  std::map<std::string, std::string> dismissed;
  std::set<std::string> drained;
  std::set<std::string> resumed;
  std::map<std::string, int> scales;
};

/// One node, "gpu-1", with eight GPUs. Its runs do nothing until a test ends them.
class FakeBackend final : public Backend {
 public:
  [[nodiscard]] Cluster cluster() const override {
    Cluster cluster = more;
    cluster.nodes.insert(cluster.nodes.begin(),
                         {.name = "gpu-1", .capacity = {8_gpus, plenty, plenty}, .taken = taken});
    return cluster;
  }
  Manager* manager() override { return managed ? &*managed : nullptr; }
  std::vector<GpuStatus> gpus() override { return statuses; }
  void put_back(const std::string& gpu) override {
    std::ranges::find(statuses, gpu, &GpuStatus::id)->state = GpuState::ok;
  }
  void start(const Launch& launch) override;
  void stop(RunId run) override { told_to_stop.insert(run); }
  void stop_for(RunId run, const StopCause& cause) override;
  Listing list() override { return listing; }
  std::map<RunId, SaveReport> saves() override { return reports; }
  void forget(RunId run) override {
    listing.erase(run);
    reports.erase(run);
  }
  [[nodiscard]] int doorbell() const override { return -1; }
  [[nodiscard]] LogPiece read_log(JobId, std::int64_t, std::size_t) const override { return {}; }
  void append_to_log(JobId job, std::string_view text) override { logs[job] += text; }
  void remove_log(JobId job) override { logs.erase(job); }
  std::size_t send_input(RunId, std::string_view bytes) override { return bytes.size(); }
  void end_input(RunId) override {}
  void resize_terminal(RunId, TerminalSize) override {}

  std::optional<FakeManager> managed;
  Cluster more;
  Resources taken;
  std::vector<GpuStatus> statuses;
  std::map<JobId, std::string> logs;
  Listing listing;
  std::map<RunId, SaveReport> reports;
  std::vector<Launch> launches;
  std::set<RunId> told_to_stop;
  std::map<RunId, StopCause> causes;
  std::set<JobId> may_not_stop;
  bool refuses_starts = false;
};

struct Answered {
  int status = 0;
  Json body;

  [[nodiscard]] std::string error() const { return body.value("error", "no error"); }
};

class ServerHarness {
 public:
  explicit ServerHarness(const std::string& policy = "");

  /// With the admin token. As in the server, the scheduler advances after it.
  Answered ask(const std::string& method, const std::string& path, const Json& body = Json::object());
  Answered ask_with(const std::string& token, const std::string& method, const std::string& path,
                    const Json& body = Json::object());
  /// Made with the admin token.
  std::string token_for(const std::string& user, const std::string& role = "member");
  Answer offer(const http::Request& request);
  Json get(const std::string& path) { return ask("GET", path).body; }

  /// Of a command that does nothing, unless the request names one.
  int submit(Json request);
  Json job(int id) { return get("/jobs/" + std::to_string(id)); }
  std::string state(int id) { return job(id).at("state"); }
  Answered order(int id, const std::string& action, const Json& body = Json::object());

  /// Ends the job's latest run. The server hears of it at the next `pass`.
  void exit_unseen(int id, std::optional<int> exit_code, bool done = false);
  void exit(int id, std::optional<int> exit_code, bool done = false);
  void pass(Duration duration);
  void restart(const std::string& policy = "");

  Server& server() { return *server_; }

  /// For the next `restart`. The server is not root, and runs everyone's jobs as its own user, ada.
  Settings settings{.access = {.admin_token = "secret", .own_user = "ada", .own_id = 61'000, .shared_account = "ada"}};
  ScratchFolder folder;
  std::string database = folder / "allot.db";
  FakeBackend backend;
  Time now{std::chrono::seconds{1'800'000'000}};
  Duration jump{};  ///< How far the system's clock has been set from `now`.
  std::string boot = "first";

 private:
  /// Until nothing more is due at once.
  void advance();

  std::optional<Store> store_;
  std::optional<Server> server_;
};

}  // namespace allot::server
