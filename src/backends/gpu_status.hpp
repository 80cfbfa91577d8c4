// What a back end knows of one GPU: its state, its run and its last reading.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gpus/reading.hpp"
#include "model/ids.hpp"
#include "model/names.hpp"

namespace allot {

enum class GpuState : std::uint8_t {
  ok,
  foreign,  ///< No run has it, and a process computes on it all the same.
  failed,
};

template <>
inline constexpr auto names<GpuState> = std::to_array<std::string_view>({"ok", "foreign", "failed"});

/// What a run's processes are waiting for.
enum class Stall : std::uint8_t { storage, network };

struct GpuStatus {
  std::string node;
  std::string id;
  std::optional<RunId> run;
  GpuState state = GpuState::ok;
  std::string cause;           ///< Of any other state, in words.
  gpus::Reading reading;       ///< Fresh, and taken since the run got the GPU; or else unknown.
  std::optional<Stall> stall;  ///< Of its run, where that can be told.
};

}  // namespace allot
