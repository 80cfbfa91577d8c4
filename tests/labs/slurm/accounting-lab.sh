#!/usr/bin/env bash
# A private slurmdbd on a private MariaDB, for a Slurm lab to keep its accounts in. All state is under DIR.
#   accounting-lab.sh up DIR PORT   start (DIR must be new or empty), and print the lines for the lab's LAB_CONF
#   accounting-lab.sh down DIR      stop, and keep the files
# slurmdbd listens on loopback, and MariaDB only on a socket in DIR. `scripts/setup labs` installs them.
set -euo pipefail
dir=$(realpath -m "${2:-.}")
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$(realpath "$0")")/daemons.sh"

listens() { [[ -n $(ss -Hltn "sport = :$1") ]]; }

start_database() {
  # As it starts, MariaDB deletes the temporary tables in its tmpdir, even another server's.
  local options=(--no-defaults --datadir="$dir/data" --tmpdir="$dir/run" --user="$(id -un)" --innodb-log-file-size=8M
    --innodb-flush-log-at-trx-commit=0 --innodb-flush-method=nosync)
  mariadb-install-db "${options[@]}" --skip-test-db --auth-root-authentication-method=normal &>"$dir/log/install.log" ||
    die "no database could be made: $(tail -n 5 "$dir/log/install.log")"
  start mariadb mariadbd "${options[@]}" --skip-networking --socket="$dir/data/socket" --pid-file="$dir/data/pid"
  await mariadb mariadb-admin --no-defaults --socket="$dir/data/socket" --user=root ping
}

up() {
  local port=$1
  [[ $port =~ ^[1-9][0-9]*$ ]] || die "PORT must be a number"
  if listens "$port"; then die "port $port is busy"; fi

  make_folder
  umask 077
  cat >"$dir/slurmdbd.conf" <<CONF
AuthInfo=socket=$dir/run/munge.sock
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort=$port
SlurmUser=$(id -un)
PidFile=$dir/run/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
CONF

  trap down EXIT # A failed start leaves nothing running.
  start_munged
  start_database
  # slurmdbd looks for its file beside slurm.conf.
  SLURM_CONF=$dir/slurm.conf MYSQL_UNIX_PORT=$dir/data/socket start slurmdbd slurmdbd -D
  await slurmdbd listens "$port"
  trap - EXIT
  cat <<CONF
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$port
AccountingStoragePass=$dir/run/munge.sock
AccountingStorageTRES=gres/gpu,gres/gpu:fake
CONF
}

down() {
  local name
  [[ -d $dir/pids ]] || die "no accounting in $dir"
  for name in slurmdbd mariadb munged; do stop "$dir/pids/$name"; done
}

case ${1:-}/$# in
  up/3) up "$3" ;;
  down/2) down ;;
  *) die "usage: up DIR PORT | down DIR" ;;
esac
