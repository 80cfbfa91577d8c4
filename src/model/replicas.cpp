#include "model/replicas.hpp"

#include <algorithm>
#include <cmath>

namespace allot {

int replicas_for(const Service& service, double demand) {
  constexpr double rounding = 1e-9;  // So that 0.3 is three times 0.1.
  constexpr double most = 1e6;
  return static_cast<int>(std::clamp(std::ceil((demand / service.per_replica) - rounding), 0.0, most));
}

Duration lead_time(const Policy& policy, const Service& service) {
  const Team* own = policy.find(service.replica.team);
  Duration grace{};
  for (const Team* team : policy.all_teams()) grace = std::max(grace, team->contract.grace);
  return (own != nullptr ? own->contract : policy.contract).reclaim_after + grace + service.warm_up;
}

Duration lead_time_to_borrow(const Policy& policy, const Service& service) {
  Duration longest = lead_time(policy, service);
  if (service.replica.tier != normal_tier) return longest;
  for (const Team* team : policy.all_teams()) {
    const Contract& contract = team->contract;
    const Duration usual = policy.defaults(WorkloadClass::training).min_runtime.value_or(contract.min_runtime);
    longest = std::max(longest, std::min(usual, contract.max_min_runtime) + contract.grace + service.warm_up);
  }
  return longest;
}

}  // namespace allot
