// Lets nlohmann-json write an amount of GPUs: 8 and 0.25, and never 8.0.
#pragma once

#include <nlohmann/json.hpp>

#include "model/gpus.hpp"

namespace allot {

inline void to_json(nlohmann::ordered_json& json, Gpus gpus) {
  if (gpus.is_whole()) {
    json = gpus.count();
  } else {
    json = gpus.amount();
  }
}

}  // namespace allot
