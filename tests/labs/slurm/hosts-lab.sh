#!/usr/bin/env bash
# Fresh Debian hosts made of namespaces, each with its own systemd, cgroups, address and throw-away root. Needs root.
#   hosts-lab.sh install RELEASE             make the image of bookworm or trixie, with debootstrap
#   hosts-lab.sh up DIR RELEASE HOST:GPUS... boot them (DIR must be new or empty); they share /home, and reach only each other
#   hosts-lab.sh on DIR HOST COMMAND...      run a command there, as root
#   hosts-lab.sh reboot DIR HOST             shut it down, and boot it again
#   hosts-lab.sh down DIR                    stop them, and keep the files
# The image has no Slurm, but its apt has a folder of the packages. A GPU is a device with no driver, so opening it
# fails with ENXIO where that is allowed, and with EPERM where a cgroup forbids it.
set -euo pipefail
PATH=$PATH:/usr/sbin
self=$(realpath "$0")
dir=$(realpath -m "${2:-.}")
images=${XDG_CACHE_HOME:-$HOME/.cache}/allot
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$self")/daemons.sh"

install_image() {
  local image=$images/host-$1
  [[ ! -e $image/srv/packages/Packages ]] || return 0
  debootstrap --variant=minbase --include=systemd,systemd-sysv,iproute2,procps,apt-utils,tzdata "$1" "$image"
  echo force-unsafe-io >"$image/etc/dpkg/dpkg.cfg.d/fast"
  cp /etc/hosts "$image/etc/hosts"
  mkdir -p "$image/srv/packages/partial"
  chroot "$image" apt-get update -qq
  chroot "$image" apt-get install -y -qq --no-install-recommends --download-only -o Dir::Cache::archives=/srv/packages \
    slurmctld slurmd slurmdbd slurm-client munge mariadb-server dbus curl libsqlite3-0
  echo 'deb [trusted=yes] file:/srv/packages ./' >"$image/etc/apt/sources.list"
  rm -f "$image"/var/lib/apt/lists/*_* "$image/etc/resolv.conf"
  : >"$image/etc/machine-id" # Each boot makes one, and none counts as the first.
  chroot "$image" sh -c 'cd /srv/packages && apt-ftparchive packages . >index && mv index Packages'
}

# Prints "FOLDER OPTIONS" for each hierarchy of cgroups.
hierarchies() { findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET,FS-OPTIONS; }

# The host's cgroups lie below this process's, so that they stay within its limits.
enter_cgroups() {
  local folder options own group file
  while read -r folder options; do
    own=$(awk -F: -v options=",$options," '$2 == "" { unified = $3 } $2 != "" && index(options, "," $2 ",") { own = $3 }
      END { print own == "" ? unified : own }' /proc/self/cgroup)
    group=$folder${own%/}/allot-host-$$
    mkdir "$group"
    echo "$group" >>"$dir/$1/cgroups"
    for file in cpuset.cpus cpuset.mems; do
      [[ $options != *cpuset* ]] || cat "$group/../$file" >"$group/$file"
    done
    echo $$ >"$group/cgroup.procs"
  done < <(hierarchies)
}

make_devices() {
  local number
  mount -t tmpfs -o mode=755 tmpfs dev
  cp -a /dev/{null,zero,full,random,urandom,tty} dev/
  for ((number = 0; number < $1; number++)); do mknod -m 666 "dev/nvidia$number" c 60 "$number"; done
  mkdir dev/pts dev/shm
  mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
  ln -s pts/ptmx dev/ptmx
}

# As the first process of the new namespaces. The kernel's settings, clock and modules stay out of its reach.
become_host() {
  local host=$1 folder options mounts
  mounts=$(hierarchies)
  cd "$dir/$host"
  mount -t overlay -o "lowerdir=$(cat "$dir/image"),upperdir=upper,workdir=work" overlay root
  cd root
  hostname "$host"
  echo "$host" >etc/hostname
  sed "s/.* $host\$/127.0.1.1 $host/" "$dir/hosts" >etc/hosts # As Debian's installer writes it.
  mount --bind "$dir/home" home
  make_devices "$(cat ../gpus)"
  mount -t proc proc proc
  mount --bind -o ro proc/sys proc/sys
  mount -t sysfs -o ro sysfs sys
  mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
  while read -r folder options; do
    mkdir -p ".$folder"
    mount -t "$(findmnt --noheadings --output FSTYPE "$folder")" -o "$options" cgroup ".$folder"
  done <<<"$mounts"
  pivot_root . mnt
  umount --lazy /mnt
  exec setpriv --bounding-set=-sys_time,-sys_module,-sys_rawio,-syslog env -i container=other /sbin/init \
    SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1 systemd.unified_cgroup_hierarchy=0 systemd.mask=console-getty.service
}

first_process() { pgrep --parent "$(cut -d ' ' -f 1 "$dir/pids/$1")"; }
on() { nsenter --target "$(first_process "$1")" --all env -i --chdir=/root PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root "${@:2}"; }
at_switch() { nsenter --target "$(cut -d ' ' -f 1 "$dir/pids/switch")" --net "$@"; }
is_apart() { [[ $(at_switch readlink /proc/self/ns/net) != "$(readlink /proc/self/ns/net)" ]]; }
has_booted() { [[ $(on "$1" systemctl is-system-running) =~ running|degraded ]]; }
has_systemd() { [[ $(cat "/proc/$(first_process "$1")/comm") == systemd ]]; }

boot() {
  local host=$1 address
  address=$(awk -v host="$host" '$2 == host { print $1 }' "$dir/hosts")
  start "$host" "$self" power "$dir" "$host"
  await "$host" has_systemd "$host"
  at_switch ip link add "to-$RANDOM" master switch up type veth peer name eth0 netns "$(first_process "$host")"
  on "$host" ip address add "$address/24" dev eth0
  on "$host" ip link set eth0 up
  await "$host" has_booted "$host"
}

remove_cgroups() { xargs -r -I{} find {} -depth -type d -delete <"$1"; }

cut_power() {
  local host=$1
  if alive "$dir/pids/$host"; then kill -KILL "$(first_process "$host")"; fi
  stop "$dir/pids/$host"
  [[ ! -e $dir/$host/cgroups ]] || wait_for 30 remove_cgroups "$dir/$host/cgroups"
  rm -f "$dir/$host/cgroups"
}

shut_down() {
  on "$1" systemctl --no-block exit || true # The command may be ended with the host.
  wait_for 120 gone "$dir/pids/$1"
  cut_power "$1"
}

up() {
  local image=$images/host-$1 host number=1
  [[ -e $image/srv/packages/Packages ]] || die "there is no image; run 'hosts-lab.sh install $1'"
  make_folder
  mkdir "$dir/home"
  echo "$image" >"$dir/image"
  echo "127.0.0.1 localhost" >"$dir/hosts"
  for host in "${@:2}"; do
    mkdir -p "$dir/${host%:*}"/{root,upper,work}
    echo "${host#*:}" >"$dir/${host%:*}/gpus"
    echo "192.0.2.$((number++)) ${host%:*}" >>"$dir/hosts"
  done
  trap down EXIT # A failed start leaves nothing running.
  start switch unshare --net sleep infinity
  await switch is_apart
  at_switch ip link add switch up type bridge
  for host in "${@:2}"; do boot "${host%:*}"; done
  trap - EXIT
}

down() {
  local file
  [[ -d $dir/pids ]] || die "no hosts in $dir"
  for file in "$dir"/*/gpus; do cut_power "$(basename "$(dirname "$file")")"; done
  stop "$dir/pids/switch"
}

case ${2:+$1} in
  install) install_image "$2" ;;
  up) up "${@:3}" ;;
  on) on "${@:3}" ;;
  reboot) shut_down "$3" && boot "$3" ;;
  down) down ;;
  power) enter_cgroups "$3" && exec unshare --fork --kill-child --pid --mount --uts --ipc --net --cgroup "$self" become "$dir" "$3" ;;
  become) become_host "$3" ;;
  *) die "usage: install RELEASE | up DIR RELEASE HOST:GPUS... | on DIR HOST COMMAND... | reboot DIR HOST | down DIR" ;;
esac
