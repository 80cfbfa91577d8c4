// What a job asks for beside CPUs and memory, as users write it: GPUs or a part of one, and named resources.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/resources.hpp"

namespace allot {

inline constexpr std::size_t max_named_resources = 64;

/// A whole number, or 0.01 to 0.99.
Gpus parse_job_gpus(std::string_view text);
/// "rdma" or "example.com/fpga".
std::string parse_resource_name(std::string_view text);
/// A whole number, or a size such as "4TiB", in bytes.
std::int64_t parse_resource_amount(std::string_view text);
/// "rdma=1,scratch=100GiB".
NamedAmounts parse_named_amounts(std::string_view text);

/// Exact, unlike `format_memory`: a node that is rounded down holds one job fewer.
std::string exact_memory(Bytes bytes);
/// An amount does not remember its unit, so one of whole mebibytes is taken for a size.
std::string format_resource_amount(std::int64_t amount);
/// As `parse_named_amounts` reads them. Empty if there are none.
std::string format_named_amounts(const NamedAmounts& amounts);

}  // namespace allot
