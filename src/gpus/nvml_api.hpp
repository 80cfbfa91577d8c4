// The part of NVIDIA's Management Library that allot calls, declared here so that building needs nothing of CUDA's.
// scripts/check-nvml compares every declaration with NVIDIA's own header.
#pragma once

namespace allot::nvml {

enum class Return : unsigned {  // NOLINT(performance-enum-size): the library chose it.
  success = 0,
  not_supported = 3,
  no_permission = 4,
  not_found = 6,
  insufficient_size = 7,
  driver_not_loaded = 9,
  timeout = 10,
  function_not_found = 13,
  gpu_is_lost = 15,
  reset_required = 16,
  version_mismatch = 18,
};

struct Device;
struct EventSet;

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;  ///< With what the driver keeps for itself.
};

struct MemoryV2 {
  unsigned version;
  unsigned long long total;
  unsigned long long reserved;
  unsigned long long free;
  unsigned long long used;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct ProcessInfoV1 {
  unsigned pid;
  unsigned long long used_memory;
};

struct ProcessInfo {
  unsigned pid;
  unsigned long long used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct EventData {
  Device* device;
  unsigned long long type;
  unsigned long long data;
  unsigned gpu_instance;
  unsigned compute_instance;
};

inline constexpr unsigned memory_v2_version = sizeof(MemoryV2) | (2U << 24U);
inline constexpr unsigned long long xid_event = 8;
inline constexpr unsigned mig_enabled = 1;
/// Enough for a name, a UUID or a driver's version.
inline constexpr unsigned text_size = 96;

template <typename Signature>
struct Function {
  const char* symbol;
};

inline constexpr Function<Return()> init{"nvmlInit_v2"};
inline constexpr Function<Return()> shutdown{"nvmlShutdown"};
inline constexpr Function<const char*(Return)> error_string{"nvmlErrorString"};
inline constexpr Function<Return(char*, unsigned)> driver_version{"nvmlSystemGetDriverVersion"};

inline constexpr Function<Return(unsigned*)> device_count{"nvmlDeviceGetCount_v2"};
inline constexpr Function<Return(unsigned, Device**)> device_at{"nvmlDeviceGetHandleByIndex_v2"};
inline constexpr Function<Return(Device*, char*, unsigned)> name{"nvmlDeviceGetName"};
inline constexpr Function<Return(Device*, char*, unsigned)> uuid{"nvmlDeviceGetUUID"};
inline constexpr Function<Return(Device*, unsigned*)> minor_number{"nvmlDeviceGetMinorNumber"};

inline constexpr Function<Return(Device*, unsigned*, unsigned*)> mig_mode{"nvmlDeviceGetMigMode"};
inline constexpr Function<Return(Device*, unsigned*)> most_instances{"nvmlDeviceGetMaxMigDeviceCount"};
inline constexpr Function<Return(Device*, unsigned, Device**)> instance_at{"nvmlDeviceGetMigDeviceHandleByIndex"};
inline constexpr Function<Return(Device*, unsigned*)> gpu_instance_id{"nvmlDeviceGetGpuInstanceId"};
inline constexpr Function<Return(Device*, unsigned*)> compute_instance_id{"nvmlDeviceGetComputeInstanceId"};

inline constexpr Function<Return(Device*, Memory*)> memory_v1{"nvmlDeviceGetMemoryInfo"};
inline constexpr Function<Return(Device*, MemoryV2*)> memory_v2{"nvmlDeviceGetMemoryInfo_v2"};
inline constexpr Function<Return(Device*, Utilization*)> utilization{"nvmlDeviceGetUtilizationRates"};
inline constexpr Function<Return(Device*, unsigned*, unsigned*)> encoder_use{"nvmlDeviceGetEncoderUtilization"};
inline constexpr Function<Return(Device*, unsigned*, unsigned*)> decoder_use{"nvmlDeviceGetDecoderUtilization"};

template <typename Info>
using ProcessList = Function<Return(Device*, unsigned*, Info*)>;
inline constexpr ProcessList<ProcessInfoV1> processes_v1{"nvmlDeviceGetComputeRunningProcesses"};
inline constexpr ProcessList<ProcessInfo> processes_v2{"nvmlDeviceGetComputeRunningProcesses_v2"};
inline constexpr ProcessList<ProcessInfo> processes_v3{"nvmlDeviceGetComputeRunningProcesses_v3"};
inline constexpr ProcessList<ProcessInfo> mps_clients_v2{"nvmlDeviceGetMPSComputeRunningProcesses_v2"};
inline constexpr ProcessList<ProcessInfo> mps_clients_v3{"nvmlDeviceGetMPSComputeRunningProcesses_v3"};

inline constexpr Function<Return(EventSet**)> create_events{"nvmlEventSetCreate"};
inline constexpr Function<Return(Device*, unsigned long long, EventSet*)> register_events{"nvmlDeviceRegisterEvents"};
inline constexpr Function<Return(EventSet*, EventData*, unsigned)> wait_for_event{"nvmlEventSetWait_v2"};
inline constexpr Function<Return(EventSet*)> free_events{"nvmlEventSetFree"};

}  // namespace allot::nvml
