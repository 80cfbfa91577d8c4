#!/usr/bin/env bash
# Installs a build by CMake and by dpkg, each under a root of its own, tries it there, and removes it.
# usage: package_test.sh cmake|deb BUILD_FOLDER
set -euo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
set -o errtrace

check_installed=$(dirname "${BASH_SOURCE[0]}")/../../scripts/check-installed
build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root

by_cmake() {
  DESTDIR=$root cmake --install "$build" --prefix "/opt/my tools"
  "$check_installed" "$root/opt/my tools/bin/allot"
  grep -q '^ExecStart="/opt/my tools/bin/allot" serve' "$root/opt/my tools/lib/systemd/system/allot.service"
  diff <(sort "$build/install_manifest.txt") <(find "$root" -type f -printf '/%P\n' | sort)
}

# The dependencies are met outside this root.
in_root() {
  PATH=$PATH:/usr/sbin:/sbin dpkg --root "$root" --log /dev/null --path-include '*' \
    --force-depends,not-root,script-chrootless "$@" 2> >(grep -v 'depend\|is not installed' >&2)
}

by_dpkg() {
  cpack --config "$build/CPackConfig.cmake" -B "$scratch"
  local package=("$scratch"/allot_*.deb)
  dpkg-deb --field "${package[0]}" Depends | grep 'libsqlite3-0 (>= ' | grep libcurl | grep libssl | grep -q tzdata
  dpkg-deb --field "${package[0]}" Recommends | grep -q libcbc

  mkdir -p "$root"/var/lib/{allot,dpkg}
  echo history >"$root/var/lib/allot/allot.db"
  in_root --install "${package[0]}"
  "$check_installed" "$root/usr/bin/allot"
  grep -q '^ExecStart="/usr/bin/allot" serve' "$root/usr/lib/systemd/system/allot.service"
  # A unit is enabled by a link.
  [[ -z $(find "$root" -type l) ]]

  in_root --purge allot
  [[ $(cd "$root" && find . -type f -not -path './var/lib/dpkg/*') == ./var/lib/allot/allot.db ]]
}

if [[ $1 == cmake ]]; then
  by_cmake
elif command -v dpkg-shlibdeps >/dev/null && command -v file >/dev/null; then
  by_dpkg
else
  echo "Skipped: making a package needs dpkg-shlibdeps and file. On Debian, 'scripts/setup tests' installs them."
  exit 77
fi
