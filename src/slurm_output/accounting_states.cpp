#include "slurm_output/accounting_states.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace allot::slurm {
namespace {

enum class RunIs : std::uint8_t { not_over, over, over_for_now };

struct AccountedState {
  std::string_view name;
  RunIs run;
};

/// A flag hides those after it, and any hides the base.
constexpr auto accounted_states = std::to_array<AccountedState>({
    {"COMPLETING", RunIs::over},
    {"STAGE_OUT", RunIs::over},
    {"CONFIGURING", RunIs::not_over},
    {"EXPEDITING", RunIs::over_for_now},
    {"RESIZING", RunIs::over_for_now},
    {"REQUEUED", RunIs::over_for_now},
    {"REQUEUE_FED", RunIs::over_for_now},
    {"REQUEUE_HOLD", RunIs::over_for_now},
    {"SPECIAL_EXIT", RunIs::over_for_now},
    {"STOPPED", RunIs::not_over},
    {"REVOKED", RunIs::over},
    {"RESV_DEL_HOLD", RunIs::not_over},
    {"SIGNALING", RunIs::not_over},
    // The bases.
    {"PENDING", RunIs::not_over},
    {"RUNNING", RunIs::not_over},
    {"SUSPENDED", RunIs::not_over},
    {"COMPLETED", RunIs::over},
    {"CANCELLED", RunIs::over},
    {"FAILED", RunIs::over},
    {"TIMEOUT", RunIs::over},
    {"NODE_FAIL", RunIs::over_for_now},
    {"PREEMPTED", RunIs::over_for_now},
    {"BOOT_FAIL", RunIs::over},
    {"DEADLINE", RunIs::over},
    {"OUT_OF_MEMORY", RunIs::over},
    // Flags that only JSON shows.
    {"LAUNCH_FAILED", RunIs::over},
    {"POWER_UP_NODE", RunIs::not_over},
    {"RECONFIG_FAIL", RunIs::over},
    {"UPDATE_DB", RunIs::not_over},
});

auto find_accounted(std::string_view state) {
  return std::ranges::find(accounted_states, state, &AccountedState::name);
}

}  // namespace

bool is_accounted_state(std::string_view state) { return find_accounted(state) != accounted_states.end(); }

bool is_state_of_ended_run(std::string_view state) {
  return is_accounted_state(state) && find_accounted(state)->run != RunIs::not_over;
}

bool leads_to_another_run(std::string_view state) {
  return is_accounted_state(state) && find_accounted(state)->run == RunIs::over_for_now;
}

std::string printed_state(std::span<const std::string> words) {
  if (words.empty()) return "";
  if (const auto unknown = std::ranges::find_if_not(words, is_accounted_state); unknown != words.end()) return *unknown;
  return std::ranges::min(words, {}, find_accounted);
}

std::string completed_state(std::string start) {
  const auto begins_so = [&](const AccountedState& state) { return state.name.starts_with(start); };
  if (std::ranges::count_if(accounted_states, begins_so) != 1) return start;
  return std::string{std::ranges::find_if(accounted_states, begins_so)->name};
}

}  // namespace allot::slurm
