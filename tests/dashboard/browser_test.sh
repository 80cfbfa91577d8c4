#!/usr/bin/env bash
# Has Playwright drive the servers ALLOT_PROGRAM and ALLOT_DEMO_SERVER in Chromium, by the tests in web/tests.
# usage: browser_test.sh [PLAYWRIGHT_FLAG...]
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

lack() {
  echo "These tests need $1."
  [[ ${ALLOT_REQUIRE_LABS:-} == 1 ]] && exit 1
  exit 77
}

ALLOT_CHROMIUM=$(command -v "${ALLOT_CHROMIUM:-chromium}") ||
  lack "Chromium: run 'scripts/setup chromium', or name one in ALLOT_CHROMIUM"
cmp --silent "$root/web/package-lock.json" "$root/web/node_modules/.installed" ||
  lack "Playwright: run 'scripts/setup-web'"

ALLOT_PROGRAM=$(realpath "${ALLOT_PROGRAM:-$root/build/allot}")
ALLOT_DEMO_SERVER=$(realpath "${ALLOT_DEMO_SERVER:-$root/build/tests/demo_server}")
export ALLOT_CHROMIUM ALLOT_PROGRAM ALLOT_DEMO_SERVER
cd "$root/web"
exec node_modules/.bin/playwright test "$@"
