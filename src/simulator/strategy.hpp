// What a simulation drives: the engine, or a baseline. The calls mean what they do on `Engine`.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/engine.hpp"
#include "services/scaler.hpp"

namespace allot {

enum class StrategyKind : std::uint8_t { share, fifo, fifo_static, sjf_static };

template <>
inline constexpr auto names<StrategyKind> =
    std::to_array<std::string_view>({"share", "fifo", "fifo-static", "sjf-static"});

class Strategy {
 public:
  Strategy() = default;
  Strategy(const Strategy&) = delete;
  Strategy(Strategy&&) = delete;
  Strategy& operator=(const Strategy&) = delete;
  Strategy& operator=(Strategy&&) = delete;
  virtual ~Strategy() = default;

  /// Only `sjf-static` looks at the true duration.
  virtual std::optional<Refusal> submit(Job job, Duration duration) = 0;
  virtual std::vector<JobId> withdraw(JobId job, Time now) = 0;
  virtual Aftermath end_run(RunId run, Exit exit, Time now) = 0;
  virtual void set_idle(RunId run, Time now) = 0;
  virtual void set_outages(std::vector<Outage> outages, Time now) = 0;
  virtual Decisions decide(Time now) = 0;
};

/// Gives an engine its plans before each decision.
using Advise = std::function<void(Engine& engine, Time now)>;

/// The engine and the scaler must outlive the strategy. A baseline takes only the engine's policy and cluster. Under
/// `share`, planned pools get their plans from `advise`, or from the online planner if that is empty.
std::unique_ptr<Strategy> make_strategy(StrategyKind kind, Engine& engine, const Scaler& scaler, Time start,
                                        const Advise& advise);

}  // namespace allot
