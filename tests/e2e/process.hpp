// The real program, as a child of the test. It is killed if it outlives this object.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "model/job_command.hpp"
#include "os/accounts.hpp"
#include "os/descriptor.hpp"

namespace allot::e2e {

class Process {
 public:
  /// `command.arguments` follow the program's name. With a terminal, that is all three of its streams.
  /// Only root can name an account.
  explicit Process(const JobCommand& command, const std::optional<os::Account>& account = std::nullopt);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void type(const std::string& keys) const;
  void end_input() { input_.close(); }
  void resize(TerminalSize size) const;
  void signal(int number) const;

  /// All that it has written so far.
  const std::string& output();
  const std::string& errors();
  /// Whether its output comes to hold the text.
  [[nodiscard]] bool shows(const std::string& text);
  [[nodiscard]] bool has_exited();
  /// Its exit status, as a shell gives it.
  int wait();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
  os::Descriptor input_;
  os::Descriptor output_;
  os::Descriptor errors_;
  std::string output_so_far_;
  std::string errors_so_far_;
};

}  // namespace allot::e2e
