#include "backends/local/stalls.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>

#include <fmt/core.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "backends/local/processes.hpp"

namespace allot::local {
namespace {

/// So that a run with thousands of processes does not hold up the server.
constexpr int most_processes_sampled = 64;

/// Each takes a descriptor first.
constexpr auto transfers = std::to_array<std::int64_t>(
    {SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg, SYS_connect});

/// Disks and network file systems put a process into a sleep that signals do not end.
bool waits_for_storage(const HeldProcess& process) {
  const std::string stat = process.read("stat");
  const std::size_t name_end = stat.rfind(')');
  return name_end != std::string::npos && stat.compare(name_end, 3, ") D") == 0;
}

bool waits_for_tcp(const HeldProcess& process, pid_t id) {
  // "45 0x3 ...", or "running".
  std::istringstream call{process.read("syscall")};
  std::int64_t number = 0;
  std::uint64_t descriptor = 0;
  if (!(call >> number >> std::hex >> descriptor) || std::ranges::count(transfers, number) == 0) return false;
  const std::string path = fmt::format("/proc/{}/fd/{}", id, descriptor);
  // First by its name, since to ask a file anything may block.
  std::error_code is_gone;
  if (!std::filesystem::read_symlink(path, is_gone).string().starts_with("socket:")) return false;
  std::array<char, 32> protocol{};
  return ::getxattr(path.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1) > 0 &&
         std::string_view{protocol.data()}.starts_with("TCP");
}

}  // namespace

std::optional<Stall> stall_of(const std::set<pid_t>& processes) {
  std::optional<Stall> found;
  int sampled = 0;
  for (const pid_t id : processes) {
    if (++sampled > most_processes_sampled) break;
    const HeldProcess process{id};
    if (waits_for_storage(process)) return Stall::storage;
    if (!found && waits_for_tcp(process, id)) found = Stall::network;
  }
  return found;
}

void Stalls::mark(std::vector<GpuStatus>& gpus, const std::function<std::set<pid_t>(RunId)>& processes_of) {
  if (const auto now = std::chrono::steady_clock::now(); now >= sampled_ + std::chrono::seconds{1}) {
    sampled_ = now;
    samples_.clear();
  }
  for (GpuStatus& gpu : gpus) {
    if (!gpu.run || !gpu.reading.is_idle()) continue;
    const auto [sample, is_new] = samples_.try_emplace(*gpu.run);
    if (is_new) sample->second = stall_of(processes_of(*gpu.run));
    gpu.stall = sample->second;
  }
}

}  // namespace allot::local
