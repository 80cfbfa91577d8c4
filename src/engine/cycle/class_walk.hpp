// Gives the jobs of one job class their turns, up to the first that can do anything but wait.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/cycle/outlook.hpp"
#include "engine/cycle/turn.hpp"

namespace allot::engine {

/// Which jobs get a turn. It must say the same of a job that is ahead in the same class. All do, if it is empty.
using Turns = std::function<bool(const Candidate&)>;

class ClassWalk {
 public:
  ClassWalk(const State& state, const Outlook& outlook, const Turns& turns, const Account& leaf,
            const JobClass::Key& key, const JobClass& job_class)
      : state_{state}, outlook_{outlook}, turns_{turns}, leaf_{leaf}, key_{key}, job_class_{job_class} {}

  std::optional<Turn> first_turn();
  /// Whether the outlook could not spare it every search.
  [[nodiscard]] bool has_searched() const { return has_searched_; }

 private:
  [[nodiscard]] Need need_with(const Demand& demand) const { return need_of(state_, leaf_, key_, job_class_, demand); }
  [[nodiscard]] Candidate candidate(const JobClass::Jobs::Item& item) const;
  [[nodiscard]] bool may_serve(const Demand& demand, const Candidate& first, bool may_earmark) const;
  [[nodiscard]] Candidate with_parking(Candidate job, bool may_earmark) const;
  bool waits_in_vain(const JobClass::Jobs::Item& item);
  bool gets_a_turn(const Candidate& job, bool may_earmark);
  void try_easier_jobs(const JobClass::Jobs::Item& failed, const Candidate& first, bool may_earmark);

  const State& state_;
  const Outlook& outlook_;
  const Turns& turns_;
  const Account& leaf_;
  const JobClass::Key& key_;
  const JobClass& job_class_;
  std::vector<Demand> failed_;
  std::optional<Turn> turn_;
  std::optional<bool> has_unowed_gpus_;
  bool has_searched_ = false;
};

}  // namespace allot::engine
