// A real server with four GPUs, and its users. Its clients find it with no set-up, and can find no other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "backends/eventually.hpp"
#include "e2e/process.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::e2e {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using testing::HasSubstr;

struct Result {
  int status = 0;
  std::string output;
  std::string errors;
};

/// Shell that says "ready", and goes on until the file `go` exists.
inline const std::string until_go = "echo ready; until [ -e go ]; do sleep 0.05; done 2>/dev/null";

class Site : public testing::Test {
 protected:
  Site();
  /// Ends every job, and then the server.
  void TearDown() override;

  void serve(const std::string& policy = "");
  [[nodiscard]] Words serve_words() const;
  void kill_server() { server.reset(); }

  [[nodiscard]] JobCommand command(Words words, Input input = Input::pipe) const;
  [[nodiscard]] Result allot(Words words) const;
  /// For a command that must succeed.
  [[nodiscard]] Json json(Words words) const;
  void must(Words words) const;

  /// A shell script. Returns the job's id.
  std::string submit(Words flags, const std::string& script);
  [[nodiscard]] Json show(const std::string& job) const { return json({"show", job}); }
  [[nodiscard]] std::string logs(const std::string& job) const { return allot({"logs", job}).output; }
  [[nodiscard]] int wait(const std::string& job) const { return allot({"wait", job}).status; }
  void await_state(const std::string& job, const std::string& wanted) const;
  void await_log(const std::string& job, const std::string& text) const;

  void write(const std::string& file, const std::string& text = "") const;
  [[nodiscard]] std::string read(const std::string& file) const;

  ScratchFolder folder;
  /// Deeper than a Unix socket's path may be.
  std::string state = std::string(120, 'd') + "/state";
  Environment environment;
  Words serve_flags{"--gpus", "4"};
  /// Who runs the clients, if not the test's own user.
  std::optional<os::Account> client_account;
  std::optional<Process> server;
};

}  // namespace allot::e2e
