# shellcheck shell=bash
# Starts and stops the daemons of the lab in $dir. Each has its output in $dir/log/NAME.log and its id in $dir/pids/NAME.
: "${dir:?}"
PATH=$PATH:/usr/sbin

die() { echo "$(basename "$0" .sh): $*" >&2; exit 1; }

# The start time of a live process, which tells it from a later one with the same id.
born() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }' || true; }

# alive PIDFILE
alive() { local pid at; [[ -f $1 ]] && read -r pid at <"$1" && [[ -n $at && $(born "$pid") == "$at" ]]; }
gone() { ! alive "$1"; }

make_folder() {
  [[ $dir =~ ^[A-Za-z0-9_./-]{1,70}$ ]] || die "DIR must be short and plain, since it holds sockets"
  [[ -z $(ls -A "$dir" 2>/dev/null) ]] || die "$dir is not empty"
  # NoInAddrAny binds to the address of the host's name, and not to NodeAddr.
  [[ $(getent ahostsv4 "$(hostname)") == 127.0.0.1\ * ]] || die "$(hostname) must resolve to 127.0.0.1"
  umask 022
  mkdir -p "$dir"/{log,pids,run}
}

# start NAME COMMAND...
start() {
  setsid "${@:2}" </dev/null >"$dir/log/$1.log" 2>&1 &
  echo "$! $(born $!)" >"$dir/pids/$1"
}

# await NAME COMMAND...: until the command succeeds, for as long as the daemon lives.
await() {
  local deadline=$((SECONDS + 200))
  until "${@:2}" &>/dev/null; do
    if gone "$dir/pids/$1" || ((SECONDS > deadline)); then die "$1 did not start: $(tail -n 5 "$dir/log/$1.log")"; fi
    sleep 0.1
  done
}

# wait_for SECONDS COMMAND...
wait_for() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" &>/dev/null; do ((SECONDS < deadline)) || return 1; sleep 0.1; done
}

start_munged() {
  (umask 077; head -c 128 /dev/urandom >"$dir/munge.key")
  start munged munged -F --socket="$dir/run/munge.sock" --key-file="$dir/munge.key" \
    --pid-file="$dir/run/munged.pid" --seed-file="$dir/run/munged.seed"
  await munged munge -n -S "$dir/run/munge.sock"
}

# stop PIDFILE...: SIGTERM, and SIGKILL for whatever is left after 20 s.
stop() {
  local file
  for file; do if alive "$file"; then kill "$(cut -d' ' -f1 "$file")" || true; fi; done
  for file; do
    wait_for 20 gone "$file" || kill -KILL "$(cut -d' ' -f1 "$file")" || true
    rm -f "$file"
  done
}
