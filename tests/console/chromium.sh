#!/usr/bin/env bash
# Writes the path of a Chromium for the console's tests, and installs one first if it can.
#
#   WESPOKE_TEST_CHROMIUM  a browser to use instead of the one on PATH
set -euo pipefail

found() {
  local name
  for name in "${WESPOKE_TEST_CHROMIUM:-chromium}" chromium-browser google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    command -v "$name" && return
  done
  return 1
}

found && exit
sudo=""
[ "$(id -u)" = 0 ] || sudo="sudo -n"
if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
  echo "Installing Chromium" >&2
  $sudo apt-get update -qq >&2
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
    chromium fonts-liberation >/dev/null || true
fi
found && exit
echo "The console's tests need Chromium or Chrome, on PATH or in WESPOKE_TEST_CHROMIUM. Install it:
  Debian: sudo apt-get install chromium
  Ubuntu: sudo snap install chromium
  Fedora: sudo dnf install chromium
  macOS:  brew install --cask google-chrome" >&2
exit 1
