#!/usr/bin/env bash
# Prints the folder that holds prometheus and promtool, for the tests. It unpacks them into a cache if the
# machine has neither: from Debian's or Ubuntu's package, or else from conda-forge. No service is installed.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/wespoke/prometheus
has_both() { [ -x "$1/prometheus" ] && [ -x "$1/promtool" ]; }

from_apt() {
  command -v apt-get >/dev/null || return 1
  # Package lists of its own, so that this needs no root and changes nothing on the machine.
  local apt=(-qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$scratch/lists/partial" "$scratch/cache"
  apt-get "${apt[@]}" update || true
  for package in prometheus promtool; do
    has_both "$scratch/usr/bin" && break
    (cd "$scratch" && apt-get "${apt[@]}" download "$package" && dpkg-deb --extract "$package"_*.deb .) || return 1
  done
  mv "$scratch/usr/bin" "$cache/bin"
}

from_conda() {
  command -v micromamba >/dev/null || return 1
  rm -rf "$cache"
  micromamba create --yes --quiet --prefix "$cache" --override-channels --channel conda-forge prometheus
}

if installed=$(command -v prometheus) && has_both "$(dirname "$installed")"; then
  dirname "$installed"
  exit
fi
if ! has_both "$cache/bin"; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  rm -rf "$cache"
  mkdir -p "$cache"
  echo "Fetching Prometheus" >&2
  { from_apt || from_conda || true; } >&2
fi
if ! has_both "$cache/bin"; then
  echo "The tests need prometheus and promtool on the PATH. On macOS: brew install prometheus" >&2
  exit 1
fi
echo "$cache/bin"
