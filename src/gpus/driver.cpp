#include "gpus/driver.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "gpus/models.hpp"
#include "os/files.hpp"

namespace allot::gpus {
namespace {

using nvml::Device;
using nvml::Library;
using nvml::Return;

/// These keep a compute context open for as long as they run, and leave the GPU to others. The kernel cuts names short.
constexpr auto bystanders = std::to_array<std::string_view>(
    {"nvidia-cuda-mps", "Xorg", "Xwayland", "gnome-shell", "gnome-remote-de", "kwin_wayland"});

struct Xid {
  std::uint64_t code;
  std::string_view meaning;
};

// NVIDIA's catalogue asks for a reset or a reboot after these. It does after a few more, which are left out: 109
// because NVIDIA's own device plugin takes it for a program's error, and 155 because a link that goes to sleep raises
// it. The catalogue is at https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html
constexpr auto fatal_xids = std::to_array<Xid>({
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

/// What happened, if the Xid leaves a card unfit for use until it is reset.
std::optional<std::string> fatal_xid(std::uint64_t xid) {
  const auto* found = std::ranges::find(fatal_xids, xid, &Xid::code);
  if (found == fatal_xids.end()) return std::nullopt;
  return fmt::format("Xid {}, {}", xid, found->meaning);
}

/// Empty if there is no answer.
template <typename Function, typename... Arguments>
std::string text_of(const Library& nvml, Function function, Arguments... arguments) {
  std::array<char, nvml::text_size + 1> text{};
  return nvml.call(function, arguments..., text.data(), nvml::text_size) == Return::success ? text.data() : "";
}

std::optional<unsigned> number_of(const Library& nvml, nvml::Function<Return(Device*, unsigned*)> function,
                                  Device* device) {
  unsigned number = 0;
  return nvml.call(function, device, &number) == Return::success ? std::optional{number} : std::nullopt;
}

bool is_divided(const Library& nvml, Device* card) {
  unsigned mode = 0;
  unsigned after_reset = 0;
  return nvml.call(nvml::mig_mode, card, &mode, &after_reset) == Return::success && mode == nvml::mig_enabled;
}

/// The questions of one look at a device.
class Probe {
 public:
  Probe(const Library& nvml, Device* device) : nvml_{nvml}, device_{device} {}

  [[nodiscard]] const std::optional<std::string>& lost() const { return lost_; }

  std::optional<nvml::Memory> memory() {
    if (nvml::MemoryV2 newer{.version = nvml::memory_v2_version}; ask(nvml::memory_v2, &newer) == Return::success) {
      return nvml::Memory{.total = newer.total, .free = newer.free, .used = newer.used};
    }
    nvml::Memory older{};
    return ask(nvml::memory_v1, &older) == Return::success ? std::optional{older} : std::nullopt;
  }

  /// A job that only transcodes video runs no kernel, and is not idle.
  std::optional<double> activity() {
    nvml::Utilization utilization{};
    if (ask(nvml::utilization, &utilization) != Return::success || utilization.gpu > 100) return std::nullopt;
    unsigned busiest = utilization.gpu;
    for (const auto engine : {nvml::encoder_use, nvml::decoder_use}) {
      unsigned percent = 0;
      unsigned period = 0;
      if (ask(engine, &percent, &period) == Return::success && percent <= 100) busiest = std::max(busiest, percent);
    }
    return busiest / 100.0;
  }

  std::optional<std::vector<pid_t>> processes() {
    std::optional<std::vector<pid_t>> direct = list(nvml::processes_v3);
    if (!direct) direct = list(nvml::processes_v2);
    if (!direct) direct = list(nvml::processes_v1);
    std::optional<std::vector<pid_t>> clients = list(nvml::mps_clients_v3);
    if (!clients) clients = list(nvml::mps_clients_v2);
    if (!direct || !clients) return direct ? direct : clients;
    for (const pid_t client : *clients) {
      if (std::ranges::count(*direct, client) == 0) direct->push_back(client);
    }
    return direct;
  }

 private:
  template <typename Function, typename... Arguments>
  Return ask(Function function, Arguments... arguments) {
    const Return result = nvml_.call(function, device_, arguments...);
    if (result == Return::gpu_is_lost) lost_ = "the GPU has fallen off the bus";
    if (result == Return::reset_required) lost_ = "the driver wants the GPU reset";
    return result;
  }

  template <typename Info>
  std::optional<std::vector<pid_t>> list(nvml::ProcessList<Info> function) {
    // More may start between two tries.
    for (unsigned room = 64; room <= 65536; room *= 4) {
      std::vector<Info> found(room);
      unsigned count = room;
      const Return result = ask(function, &count, found.data());
      if (result == Return::insufficient_size) continue;
      if (result != Return::success) break;
      std::vector<pid_t> ids(std::min(count, room));
      for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<pid_t>(found[i].pid);
      return ids;
    }
    return std::nullopt;
  }

  const Library& nvml_;
  Device* device_;
  std::optional<std::string> lost_;
};

std::optional<Bytes> total_memory(const Library& nvml, Device* device) {
  const std::optional<nvml::Memory> memory = Probe{nvml, device}.memory();
  return memory ? std::optional{static_cast<Bytes>(memory->total)} : std::nullopt;
}

/// "NVIDIA A100-SXM4-40GB MIG 1g.5gb" names the profile. Without that, memory has to tell instances apart.
std::string profile_of(std::string_view name, std::optional<Bytes> memory) {
  constexpr std::string_view mark = "MIG ";
  if (const std::size_t at = name.rfind(mark); at != std::string_view::npos) {
    return std::string{name.substr(at + mark.size())};
  }
  constexpr Bytes gibibyte = Bytes{1} << 30;
  return fmt::format("mig.{}gb", (memory.value_or(0) + gibibyte - 1) / gibibyte);
}

/// Anyone can name a process, and the name goes into logs and events.
std::string name_of_process(pid_t id) {
  std::string name = os::read_file(fmt::format("/proc/{}/comm", id)).value_or("");
  if (name.ends_with('\n')) name.pop_back();
  std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return name;
}

}  // namespace

Driver::Driver(const std::string& library) : nvml_{library} {
  inventory_.driver_version = text_of(nvml_, nvml::driver_version);
  unsigned cards = 0;
  if (const Return result = nvml_.call(nvml::device_count, &cards); result != Return::success) {
    throw nvml::Unusable{fmt::format("NVML cannot count the GPUs ({}); see what 'nvidia-smi' says to the same user",
                                     nvml_.in_words(result))};
  }
  if (nvml_.call(nvml::create_events, &events_) != Return::success) events_ = nullptr;
  for (unsigned index = 0; index < cards; ++index) add_card(index);
  note_blind_spots();
}

Driver::~Driver() {
  if (events_ != nullptr) nvml_.call(nvml::free_events, events_);
}

void Driver::add_card(unsigned index) {
  Device* card = nullptr;
  const Return reached = nvml_.call(nvml::device_at, index, &card);
  // This is how a card looks that a container or a cgroup keeps from this process. It is somebody else's.
  if (reached == Return::no_permission) return;
  Gpu gpu{.id = reached == Return::success ? text_of(nvml_, nvml::uuid, card) : ""};
  if (gpu.id.empty()) {
    inventory_.problems.push_back(
        fmt::format("GPU {} does not answer; look for an Xid in 'dmesg', and reset it or reboot the machine", index));
    inventory_.gpus.push_back({.id = fmt::format("unreachable-{}", index)});
    handles_.emplace_back();
    return;
  }

  gpu.model = model_of(text_of(nvml_, nvml::name, card));
  gpu.minor = number_of(nvml_, nvml::minor_number, card);
  if (gpu.minor) inventory_.minors.push_back(*gpu.minor);
  if (events_ == nullptr || nvml_.call(nvml::register_events, card, nvml::xid_event, events_) != Return::success) {
    inventory_.problems.push_back(fmt::format("{} reports no Xids to NVML; watch for them in 'dmesg'", gpu.id));
  }
  if (is_divided(nvml_, card)) {
    add_instances(card, gpu);
    return;
  }
  gpu.memory = total_memory(nvml_, card);
  inventory_.gpus.push_back(std::move(gpu));
  handles_.push_back({.card = card, .device = card});
}

void Driver::add_instances(Device* card, const Gpu& whole) {
  const std::size_t before = handles_.size();
  const unsigned most = number_of(nvml_, nvml::most_instances, card).value_or(0);
  for (unsigned index = 0; index < most; ++index) {
    Device* instance = nullptr;
    if (nvml_.call(nvml::instance_at, card, index, &instance) != Return::success) continue;
    Gpu gpu{.id = text_of(nvml_, nvml::uuid, instance), .memory = total_memory(nvml_, instance), .minor = whole.minor};
    if (gpu.id.empty()) continue;
    gpu.model = model_of(whole.model, profile_of(text_of(nvml_, nvml::name, instance), gpu.memory));
    gpu.mig = {.gpu_instance = number_of(nvml_, nvml::gpu_instance_id, instance).value_or(0),
               .compute_instance = number_of(nvml_, nvml::compute_instance_id, instance).value_or(0)};
    inventory_.gpus.push_back(std::move(gpu));
    handles_.push_back({.card = card, .device = instance});
  }
  if (handles_.size() > before) return;
  inventory_.problems.push_back(fmt::format(
      "{} is in MIG mode and has no instance; make some with 'nvidia-smi mig -cgi PROFILE -C', or turn MIG off",
      whole.id));
}

void Driver::note_blind_spots() {
  for (std::size_t i = 0; i < handles_.size(); ++i) {
    if (handles_[i].device == nullptr || Probe{nvml_, handles_[i].device}.processes()) continue;
    inventory_.problems.push_back(
        fmt::format("NVML does not list the processes on {}, so use outside allot goes unnoticed; try as root",
                    inventory_.gpus[i].id));
  }
}

std::vector<Sample> Driver::sample() const {
  std::vector<Sample> samples;
  samples.reserve(handles_.size());
  for (const Handles& handles : handles_) samples.push_back(sample(handles));
  return samples;
}

Sample Driver::sample(const Handles& handles) const {
  Sample sample{.begun = std::chrono::steady_clock::now()};
  if (handles.device == nullptr)
    return {.begun = sample.begun, .lost = "the GPU did not answer when the server started"};
  Probe probe{nvml_, handles.device};
  if (const auto memory = probe.memory()) sample.reading.memory_used = static_cast<Bytes>(memory->used);
  if (handles.device == handles.card) sample.reading.activity = probe.activity();
  for (const pid_t id : probe.processes().value_or(std::vector<pid_t>{})) {
    std::string name = name_of_process(id);
    if (std::ranges::count(bystanders, name) == 0) sample.processes.push_back({id, std::move(name)});
  }
  return probe.lost() ? Sample{.begun = sample.begun, .lost = probe.lost()} : sample;
}

std::vector<Fault> Driver::new_faults() {
  // A program that faults in a loop must not keep the samples from being taken.
  constexpr int most_at_once = 1000;
  std::vector<Fault> faults;
  nvml::EventData event{};
  for (int count = 0; events_ != nullptr && count < most_at_once; ++count) {
    if (nvml_.call(nvml::wait_for_event, events_, &event, /*milliseconds=*/0U) != Return::success) break;
    const std::optional<std::string> cause = event.type == nvml::xid_event ? fatal_xid(event.data) : std::nullopt;
    // A reset is of the whole card, so all its instances go.
    for (std::size_t i = 0; cause && i < handles_.size(); ++i) {
      if (handles_[i].card == event.device) faults.push_back({inventory_.gpus[i].id, *cause});
    }
  }
  return faults;
}

}  // namespace allot::gpus
