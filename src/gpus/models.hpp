// Short names for models of GPU.
#pragma once

#include <string>
#include <string_view>

namespace allot::gpus {

/// "NVIDIA H100 80GB HBM3" and "NVIDIA A100-SXM4-40GB" are known by their first word with a digit. A MIG instance is
/// of a model of its own, such as "H100-1g.10gb".
std::string model_of(std::string_view product, std::string_view mig_profile = {});

}  // namespace allot::gpus
