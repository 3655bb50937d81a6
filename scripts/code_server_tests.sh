#!/usr/bin/env bash
# Packages the VS Code extension, and drives it in real code-server through headless Chromium. It needs npm, git,
# Python 3.11, micromamba and Chromium, and installs its other tools under target/code-server.
set -euo pipefail

if (($# < 1)); then
  echo "usage: $0 CUDACHECK [ARGUMENTS OF unittest]" >&2
  exit 2
fi
binary=$(realpath "$1")
shift
cd "$(dirname "$0")/.."
cache=${CARGO_TARGET_DIR:-$PWD/target}/code-server

[[ -x $cache/conda/bin/code-server ]] ||
  micromamba create --quiet --yes --prefix "$cache/conda" --channel conda-forge code-server=4.114.0
[[ -d $cache/venv ]] || python3 -m venv "$cache/venv"
"$cache/venv/bin/pip" install --quiet --disable-pip-version-check --constraint .ci/requirements.txt playwright

npm --prefix editors/vscode install --silent --no-save
npm --prefix editors/vscode run --silent package -- --binary "$binary" --out "$cache/bundled.vsix" >/dev/null
npm --prefix editors/vscode run --silent package -- --out "$cache/bare.vsix" >/dev/null

PATH=$cache/conda/bin:$PATH CUDACHECK=$binary PACKAGES=$cache \
  "$cache/venv/bin/python" -B -m unittest discover --verbose --start-directory editors/vscode/test "$@"
