#include "simulator/strategy.hpp"

#include <utility>

#include "simulator/baseline.hpp"

namespace allot {
namespace {

class Share final : public Strategy {
 public:
  explicit Share(Engine& engine) : engine_{engine} {}

  std::optional<Refusal> submit(Job job, Duration /*duration*/) override {
    engine_.submit(std::move(job));
    return std::nullopt;
  }
  std::vector<JobId> withdraw(JobId job, Time now) override { return engine_.withdraw(job, now); }
  Aftermath end_run(RunId run, Exit exit, Time now) override { return engine_.end_run(run, exit, now).value(); }
  void set_idle(RunId run, Time now) override { engine_.set_idle(run, now, now); }
  void set_outages(std::vector<Outage> outages, Time now) override { engine_.set_outages(std::move(outages), now); }
  Decisions decide(Time now) override { return engine_.decide(now); }

 private:
  Engine& engine_;
};

}  // namespace

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, Engine& engine, Time start) {
  if (kind == StrategyKind::share) return std::make_unique<Share>(engine);
  return make_baseline(kind, engine.policy(), engine.cluster(), start);
}

}  // namespace allot
