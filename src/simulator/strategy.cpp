#include "simulator/strategy.hpp"

#include <map>
#include <utility>

#include "planner/online/online_planner.hpp"
#include "simulator/baseline.hpp"

namespace allot {
namespace {

class Share : public Strategy {
 public:
  Share(Engine& engine, Advise advise) : engine_{engine}, advise_{std::move(advise)} {}

  std::optional<Refusal> submit(Job job, Duration /*duration*/) override {
    engine_.submit(std::move(job));
    return std::nullopt;
  }
  std::vector<JobId> withdraw(JobId job, Time now) override { return engine_.withdraw(job, now); }
  void set_idle(RunId run, Time now) override { engine_.set_idle(run, now, now); }
  void set_outages(std::vector<Outage> outages, Time now) override { engine_.set_outages(std::move(outages), now); }
  Aftermath end_run(RunId run, Exit exit, Time now) override { return engine_.end_run(run, exit, now).value(); }
  Decisions decide(Time now) override {
    if (advise_) advise_(engine_, now);
    return engine_.decide(now);
  }

 protected:
  [[nodiscard]] Engine& engine() const { return engine_; }

 private:
  Engine& engine_;
  Advise advise_;
};

/// The same, with an online planner for the pools that the policy plans. It learns of a job's duration when that has
/// finished.
class PlannedShare final : public Share {
 public:
  PlannedShare(Engine& engine, const Scaler& scaler) : Share{engine, {}}, scaler_{scaler} {}

  std::optional<Refusal> submit(Job job, Duration duration) override {
    unended_.emplace(job.id, Unended{job.request});
    return Share::submit(std::move(job), duration);
  }

  std::vector<JobId> withdraw(JobId job, Time now) override {
    std::vector<JobId> dropped = Share::withdraw(job, now);
    forget(job, dropped);
    return dropped;
  }

  Aftermath end_run(RunId run, Exit exit, Time now) override {
    Aftermath aftermath = Share::end_run(run, exit, now);
    Unended& job = unended_.at(aftermath.run.job);
    job.ran += now - aftermath.run.start - aftermath.run.lost;
    if (aftermath.state == JobState::finished) online_planner_.learn(job.request, job.ran);
    if (has_ended(aftermath.state)) forget(aftermath.run.job, aftermath.dropped);
    return aftermath;
  }

  Decisions decide(Time now) override {
    const auto outlooks = [&](Duration step, int steps) { return scaler_.outlooks(now, step, steps); };
    online_planner_.advise(engine(), outlooks, now);
    return Share::decide(now);
  }

 private:
  struct Unended {
    JobRequest request;
    Duration ran{};
  };

  void forget(JobId job, const std::vector<JobId>& dropped) {
    unended_.erase(job);
    for (const JobId other : dropped) unended_.erase(other);
  }

  const Scaler& scaler_;
  OnlinePlanner online_planner_;
  std::map<JobId, Unended> unended_;
};

}  // namespace

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, Engine& engine, const Scaler& scaler, Time start,
                                        const Advise& advise) {
  if (kind != StrategyKind::share) return make_baseline(kind, engine.policy(), engine.cluster(), start);
  if (advise || engine.policy().planned_pools.empty()) return std::make_unique<Share>(engine, advise);
  return std::make_unique<PlannedShare>(engine, scaler);
}

}  // namespace allot
