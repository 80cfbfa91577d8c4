// A small job does not stop a run many times its size while it could do with the GPUs of smaller ones.
#pragma once

#include "model/gpus.hpp"

namespace allot::engine {

class State;
struct Candidate;

inline constexpr std::int64_t oversize = 8;

constexpr bool is_oversized(Gpus run, Gpus waiting) { return run > oversize * waiting; }

/// The largest charged run that the job may preempt for less than a guarantee.
Gpus largest_victim(const State& state, const Candidate& job);

}  // namespace allot::engine
