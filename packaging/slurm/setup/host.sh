# shellcheck shell=bash
# What every host needs. 'allot init --slurm' has put the cluster's and this host's values above.
set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C DEBIAN_FRONTEND=noninteractive
export SLURM_CONF=/etc/slurm/slurm.conf
umask 022

# Says which cluster this host belongs to, and has a checksum of each file as it was written.
RECORDS=/var/lib/allot-setup

say() { echo "$HOST: $*"; }

stop() {
  echo "$HOST: stopped: $*" >&2
  exit 1
}

is_controller() { [[ $HOST == "$CONTROLLER" ]]; }

# within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || return 1
    sleep 0.5
  done
}

# put FILE [MODE [OWNER]] writes standard input there, unless a person has changed the file.
put() {
  local file=$1 draft=$1.allot-draft record=$RECORDS/sums/${1//\//:}
  mkdir -p "${file%/*}"
  rm -f "$draft"
  (umask 077 && cat >"$draft")
  if [[ -e $file ]] && ! cmp -s "$draft" "$file" && ! grep -qsxF "$(sha256sum <"$file")" "$record"; then
    say "keeping your $file"
    rm "$draft"
    return
  fi
  chown "${3:-root}:" "$draft"
  chmod "${2:-644}" "$draft"
  sha256sum <"$draft" >>"$record"
  mv "$draft" "$file"
}

# blame UNIT WORDS
blame() {
  journalctl --unit "$1" --lines 15 --no-pager --output cat >&2 || true
  stop "$2; the end of its log is above"
}

# restart UNIT [COMMAND...]: the command succeeds once it is ready. Jobs go on through a restart.
restart() {
  systemctl daemon-reload
  systemctl enable --quiet "$1"
  systemctl reset-failed "$1" 2>/dev/null || true
  systemctl restart "$1" || blame "$1" "$1 did not start"
  (($# == 1)) || within 120 "${@:2}" || blame "$1" "$1 does not answer"
}

check_host() {
  ((EUID == 0)) || stop "run this as root"
  [[ $(hostname -s) == "$HOST" ]] || stop "this script is for $HOST, and this host is $(hostname -s)"
  command -v apt-get >/dev/null || stop "it needs Debian 12 or later, and there is no apt-get here"
  [[ -d /run/systemd/system ]] || stop "it needs systemd, which does not run here"
  getent hosts "$CONTROLLER_ADDRESS" >/dev/null || stop "the name $CONTROLLER_ADDRESS is unknown here; put it in /etc/hosts"
  [[ -n $PACKAGE ]] || allot --version >/dev/null ||
    stop "allot does not run here; install it, or give 'allot init --slurm' its .deb with --package"
  if systemctl is-active --quiet allot.service || systemctl is-enabled --quiet allot.service 2>/dev/null; then
    stop "allot.service hands out this host's GPUs; let its jobs end, and run 'systemctl disable --now allot'"
  fi
}

refuse_another_slurm() {
  local file unit
  if [[ -e $RECORDS/cluster ]]; then
    [[ $(<"$RECORDS/cluster") == "$(sha256sum <<<"$CERTIFICATE")" ]] ||
      stop "this host was set up by a script from another folder, with other keys; use that one"
    return
  fi
  for file in /etc/slurm{,-llnl}/{slurm,slurmdbd,gres,cgroup}.conf /usr/local/etc/slurm.conf /run/slurm/conf \
    /var/lib/slurm/slurmctld/clustername; do
    [[ ! -e $file ]] || stop "there is $file, of a Slurm that this script did not make; 'allot slurm install' is for that"
  done
  for unit in slurmctld slurmd slurmdbd allot-slurm; do
    ! systemctl is-active --quiet "$unit" || stop "$unit runs here, and this script did not start it"
  done
}

apt_get() {
  apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >"$RECORDS/apt.log" 2>&1 && return
  tail -n 15 "$RECORDS/apt.log" >&2
  return 1
}

install_packages() {
  local package missing=() release
  for package; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if [[ -n $PACKAGE ]] && ! command -v allot >/dev/null; then
    printf '%s' "$PACKAGE" | base64 --decode >/var/cache/apt/allot.deb
    missing+=(/var/cache/apt/allot.deb)
  fi
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]##*/}"
  apt_get update || say "apt could not update all of its lists"
  release=$(apt-cache policy slurm-client | awk '$1 == "Candidate:" { print $2 }')
  dpkg --compare-versions "${release:-0}" ge 22.05 2>/dev/null || stop "it needs Slurm 22.05 or later, and apt has ${release:-none}"
  # The package starts slurmd, which without a slurm.conf would take one from whatever DNS names as a controller.
  systemctl mask --quiet --runtime slurmd 2>/dev/null
  apt_get install --yes --no-install-recommends "${missing[@]}" || stop "apt could not install them; its last words are above"
  rm -f /var/cache/apt/allot.deb
}

set_up_munge() {
  local key=/etc/munge/munge.key
  if ! printf '%s' "$MUNGE_KEY" | cmp -s - "$key"; then
    [[ ! -e $key ]] || mv --backup=numbered "$key" "$key.old"
    printf '%s' "$MUNGE_KEY" | put "$key" 600 munge
  fi
  restart munge munge --no-input
}

write_slurm_conf() {
  local address=$CONTROLLER_ADDRESS
  if is_controller && ((GPUS > 0)); then address=$(address_that_others_reach); fi
  put /etc/slurm/slurm.conf <<CONF
# From 'allot init --slurm'. Change it on every host alike, and run each host's script again, which keeps your changes.
ClusterName=lab
SlurmctldHost=$CONTROLLER($address)
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
MailProg=/bin/true
SrunPortRange=60001-61000
ReturnToService=2

# Each node tells the controller what it has, by the flags in its slurmd.service. So nodes cannot pass messages on.
MaxNodeCount=1000
TreeWidth=65533
PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP

# Jobs share a node by its GPUs, cores and memory, and cgroups keep each to its own.
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
GresTypes=gpu
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup,task/affinity

# What a job gets if it does not say. Only the controller's copy has any.
Include /etc/slurm/job_defaults.conf
DebugFlags=NO_CONF_HASH

# For sacct.
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=$CONTROLLER_ADDRESS
AccountingStorageTRES=gres/gpu
JobAcctGatherType=jobacct_gather/cgroup

# job_submit.lua holds each job with GPUs until allot releases it. A stop is a requeue, and KillWait is its grace.
JobSubmitPlugins=lua
SchedulerParameters=batch_sched_delay=0
JobRequeue=1
JobFileAppend=1
KillWait=$GRACE
CONF
  put /etc/slurm/cgroup.conf <<CONF
ConstrainDevices=yes
ConstrainCores=yes
ConstrainRAMSpace=yes
ConstrainSwapSpace=yes
CONF
  [[ -e /etc/slurm/job_defaults.conf ]] || put /etc/slurm/job_defaults.conf <<<"# The controller's script works these out."
}

main() {
  local packages=(slurm-client munge)
  check_host
  refuse_another_slurm
  if ((GPUS > 0)); then
    check_node
    packages+=(slurmd dbus)
  fi
  if is_controller; then packages+=(slurmctld slurmdbd mariadb-server iproute2); fi

  mkdir -p "$RECORDS/sums"
  chmod 700 "$RECORDS"
  sha256sum <<<"$CERTIFICATE" >"$RECORDS/cluster"
  install_packages "${packages[@]}"
  systemctl unmask --quiet --runtime slurmd 2>/dev/null
  set_up_munge
  write_slurm_conf
  put /etc/allot/server <<<"https://$CONTROLLER_ADDRESS:7468"
  put /etc/allot/server.crt <<<"$CERTIFICATE"

  if is_controller; then start_controller; fi
  if ((GPUS > 0)); then start_node; fi
  if is_controller; then finish_cluster; else say "done. It takes jobs once $CONTROLLER's script has run."; fi
}
