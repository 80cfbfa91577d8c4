# shellcheck shell=bash
# For a host with GPUs.

check_node() {
  # It makes the devices, if the driver is there and nothing has used it yet.
  nvidia-smi -L &>/dev/null || true
  mapfile -t devices < <(find /dev -maxdepth 1 -type c -name 'nvidia[0-9]*' | sort -V)
  ((${#devices[@]} > 0)) || stop "there is no /dev/nvidia0; install NVIDIA's driver, so that 'nvidia-smi' works"
  # Every job could use a GPU that Slurm was not told of.
  ((${#devices[@]} == GPUS)) ||
    stop "it has ${#devices[@]} GPUs (${devices[*]}), and 'allot init --slurm' was told $GPUS; remove this script, and run that again"
  [[ -e /sys/fs/cgroup/memory ]] || grep -qsw memory /sys/fs/cgroup/cgroup.controllers ||
    stop "the kernel has no cgroups for memory; boot it with cgroup_enable=memory"
}

# In MiB. The rest is for the system, and lets a new kernel leave a little less without Slurm draining the node.
memory_for_jobs() {
  local total kept
  total=$(awk '$1 == "MemTotal:" { print int($2 / 1024) }' /proc/meminfo)
  kept=$((total / 20 + 512))
  if is_controller; then kept=$((kept + 1024)); fi
  ((total > kept)) || stop "its $total MiB of memory leave none for jobs"
  echo $((MOST_MEMORY > 0 && MOST_MEMORY < total - kept ? MOST_MEMORY : total - kept))
}

# slurmctld keeps what a node first told it.
forget_changed_node() {
  [[ -e $RECORDS/node && $(<"$RECORDS/node") != "$1" ]] || return 0
  scontrol show node "$HOST" &>/dev/null || scontrol ping >/dev/null ||
    stop "its hardware has changed, and slurmctld on $CONTROLLER must be up to learn of that"
  ! scontrol show node "$HOST" &>/dev/null || scontrol delete "NodeName=$HOST" ||
    stop "its hardware has changed; let its jobs end, and run this again"
}

start_node() {
  local node cpus
  cpus=$(nproc --all)
  node="RealMemory=$(memory_for_jobs)"
  node+=" Gres=gpu:${MODEL:+$MODEL:}$GPUS"
  if ((MOST_CPUS > 0 && MOST_CPUS < cpus)); then node+=" CPUs=$MOST_CPUS"; fi
  put /etc/slurm/gres.conf < <(
    printf "NodeName=$HOST Name=gpu${MODEL:+ Type=$MODEL} File=%s Flags=nvidia_gpu_env\n" "${devices[@]}"
  )
  put /etc/systemd/system/slurmd.service.d/allot.conf <<UNIT
[Unit]
Wants=dbus.service
After=dbus.service nvidia-persistenced.service

[Service]
# It makes the GPUs' devices, which slurmd needs.
ExecStartPre=-/usr/bin/env nvidia-smi -L
ExecStart=
ExecStart=$(slurmd_command) -Z -N $HOST --conf "$node" \$SLURMD_OPTIONS
Restart=on-failure
RestartSec=10s
UNIT
  forget_changed_node "$node $cpus"
  echo "$node $cpus" >"$RECORDS/node"
  restart slurmd
  sleep 2 # Debian 12's unit counts as started before slurmd has read its files.
  systemctl is-active --quiet slurmd || blame slurmd "slurmd did not start"
  say "slurmd runs, with $node"
}

# As the package's unit has it, which differs between releases.
slurmd_command() { sed -n 's/^ExecStart=\(.*\) [$]SLURMD_OPTIONS.*/\1/p' /lib/systemd/system/slurmd.service; }
