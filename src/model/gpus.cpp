#include "model/gpus.hpp"

#include <fmt/core.h>

namespace allot {

std::string to_string(Gpus gpus) {
  return gpus.is_whole() ? std::to_string(gpus.count()) : fmt::format("{}", gpus.amount());
}

std::string in_words(Gpus gpus) { return to_string(gpus) + (gpus == 1_gpus ? " GPU" : " GPUs"); }

}  // namespace allot
