// The driver's error codes that mean a failed card.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace allot::gpus {

/// What happened, if the Xid leaves a card unfit for use until it is reset.
std::optional<std::string> fatal_xid(std::uint64_t xid);

}  // namespace allot::gpus
