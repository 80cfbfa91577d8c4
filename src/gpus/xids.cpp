#include "gpus/xids.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/core.h>

namespace allot::gpus {
namespace {

struct Xid {
  std::uint64_t code;
  std::string_view meaning;
};

// NVIDIA's catalogue asks for a reset or a reboot after these. It does after a few more, which are left out: 109
// because NVIDIA's own device plugin takes it for a program's error, and 155 because a link that goes to sleep raises
// it. The catalogue is at https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html
constexpr auto fatal = std::to_array<Xid>({
    {46, "the GPU stopped processing"},
    {48, "a double-bit memory error"},
    {62, "an internal microcontroller halted"},
    {64, "faulty memory could not be retired"},
    {74, "an NVLink error"},
    {79, "the GPU fell off the bus"},
    {95, "a memory error that was not contained"},
    {119, "the GPU's system processor did not answer"},
    {120, "an error in the GPU's system processor"},
    {140, "a memory error that was not recovered"},
    {143, "the GPU could not be initialized"},
    {158, "a fatal timeout"},
});

}  // namespace

std::optional<std::string> fatal_xid(std::uint64_t xid) {
  const auto* found = std::ranges::find(fatal, xid, &Xid::code);
  if (found == fatal.end()) return std::nullopt;
  return fmt::format("Xid {}, {}", xid, found->meaning);
}

}  // namespace allot::gpus
