#!/usr/bin/env bash
# Makes sure that redis-server is installed, for the tests of the Redis mirror. It starts nothing.
set -euo pipefail

command -v redis-server >/dev/null && exit

sudo=""
[ "$(id -u)" = 0 ] || sudo="sudo -n"
if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
  echo "Installing Redis" >&2
  $sudo apt-get update -qq
  # The package would otherwise start a service of its own.
  $sudo env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 apt-get install -qq -y --no-install-recommends redis-server >/dev/null
fi
command -v redis-server >/dev/null || {
  echo "The tests need redis-server 6.2 or later. Install it:
  Debian, Ubuntu: sudo apt-get install redis-server
  Fedora:         sudo dnf install valkey-compat-redis
  macOS:          brew install redis" >&2
  exit 1
}
