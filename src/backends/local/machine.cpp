#include "backends/local/machine.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <memory>
#include <set>
#include <sstream>

#include <sched.h>
#include <unistd.h>

namespace allot::local {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  if (::gethostname(name.data(), name.size() - 1) != 0 || name[0] == '\0') return "local";
  const std::string whole = name.data();
  return whole.substr(0, whole.find('.'));
}

std::int64_t usable_cpus() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : ::sysconf(_SC_NPROCESSORS_ONLN);
}

std::string ask_nvidia_smi() {
  constexpr const char* query =
      "nvidia-smi --query-gpu=uuid,name,memory.total --format=csv,noheader,nounits 2>/dev/null";
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe{::popen(query, "re"), ::pclose};
  std::string output;
  for (int letter = 0; pipe && (letter = std::fgetc(pipe.get())) != EOF;) output += static_cast<char>(letter);
  return output;
}

/// "NVIDIA H100 80GB HBM3" and "NVIDIA A100-SXM4-40GB" are known by their first word with a digit.
std::string model_in(std::string name) {
  std::ranges::replace(name, '-', ' ');
  std::istringstream words{name};
  std::string word;
  while (words >> word && word.find_first_of("0123456789") == std::string::npos) {
  }
  return word;
}

}  // namespace

void add_gpus(Machine& machine, std::string_view nvidia_smi_output) {
  std::set<std::string> models;
  std::istringstream lines{std::string{nvidia_smi_output}};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t first = line.find(", ");
    const std::size_t last = line.rfind(", ");
    if (!line.starts_with("GPU-") || first == last) continue;
    machine.devices.push_back(line.substr(0, first));
    models.insert(model_in(line.substr(first + 2, last - first - 2)));
    if (Bytes mebibytes = 0; std::from_chars(&line[last + 2], &line[line.size()], mebibytes).ec == std::errc{}) {
      machine.node.gpu_memory = std::min(machine.node.gpu_memory, mebibytes << 20);
    }
  }
  if (models.size() == 1) machine.node.model = *models.begin();
  machine.node.capacity.gpus = Gpus{std::ssize(machine.devices)};
}

Machine this_machine(std::optional<Gpus> declared) {
  Machine machine;
  machine.node.name = host_name();
  machine.node.capacity = {.gpus = declared.value_or(Gpus{}),
                           .cpus = 1000 * usable_cpus(),
                           .memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)};
  if (declared) {
    for (std::int64_t index = 0; index < declared->count(); ++index) machine.devices.push_back(std::to_string(index));
  } else {
    add_gpus(machine, ask_nvidia_smi());
  }
  return machine;
}

}  // namespace allot::local
