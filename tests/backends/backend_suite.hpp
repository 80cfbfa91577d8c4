// What every back end must do. Each one instantiates this suite.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "backends/backend.hpp"
#include "formats/scratch_folder.hpp"

namespace allot {

/// Connects to a back end with a node of four GPUs. With the same folder, it finds the same runs.
using Connect = std::function<std::unique_ptr<Backend>(const std::string& folder)>;

class AnyBackend : public testing::TestWithParam<Connect> {
 protected:
  void TearDown() override;

  /// A shell script, to run in `folder` as a job of its own.
  Launch script(const std::string& text, Gpus gpus = 1_gpus);
  RunId start(const Launch& launch);
  /// As it is now.
  Listing listing();
  RunEnd end_of(RunId run);
  [[nodiscard]] std::string log_of(RunId run) const;
  void await_log(RunId run, const std::string& text) const;
  void reconnect();

  ScratchFolder folder;
  std::unique_ptr<Backend> backend = GetParam()(folder / "state");

 private:
  std::int64_t runs_ = 0;
};

}  // namespace allot
