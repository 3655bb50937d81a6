#!/usr/bin/env bash
# The steps of action.yml. Its inputs arrive in the environment, so that they are never read as shell code.
set -euo pipefail

has() {
  command -v "$1" >/dev/null
}

sha256() {
  if has sha256sum; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

# Everything that the binary is built from or linked against.
fingerprint() (
  cd "$GITHUB_ACTION_PATH"
  find Cargo.toml Cargo.lock build.rs scripts/action.sh src rules -type f | LC_ALL=C sort | while IFS= read -r file; do
    sha256 "$file"
  done
  uname -sm
  cat /etc/os-release || sw_vers || true
  ldd --version || true
  cargo --version || true
  echo "${RUSTFLAGS-} ${CFLAGS-} ${CC-}"
)

hash=$(fingerprint 2>/dev/null | sha256 | cut -c1-32)
install_root=$RUNNER_TEMP/cudacheck-$hash

describe() {
  echo "hash=$hash"
  echo "directory=$install_root"
  [[ ! -x $install_root/bin/cudacheck ]] || echo "built=true"
} >>"$GITHUB_OUTPUT"

# A container's image often has neither a compiler nor a way to download one.
require() {
  local command=$1
  shift
  if has "$command"; then return; fi
  if has apt-get && apt-get update -qq && apt-get install -qq --yes --no-install-recommends "$@"; then return; fi
  echo "::error::building cudacheck needs \`$command\`: install it in an earlier step"
  return 1
}

is_cargo_at_least() {
  local version
  version=$(cargo --version 2>/dev/null | cut -d' ' -f2) || return 1
  printf '%s\n' "$1" "$version" | sort -V -C
}

build() {
  # Away from the workspace, whose rust-toolchain.toml is not meant for this build.
  cd "$GITHUB_ACTION_PATH"
  require cc gcc libc6-dev
  local toolchain
  toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  if ! is_cargo_at_least "$toolchain"; then
    require curl curl ca-certificates
    # A toolchain of its own, so that the job's later steps find Rust as it was.
    export RUSTUP_HOME=$RUNNER_TEMP/cudacheck-rustup CARGO_HOME=$RUNNER_TEMP/cudacheck-cargo
    export RUSTUP_TOOLCHAIN=$toolchain RUSTUP_INIT_SKIP_PATH_CHECK=yes PATH=$CARGO_HOME/bin:$PATH
    curl --proto '=https' --tlsv1.2 --fail --silent --show-error --retry 3 https://sh.rustup.rs |
      sh -s -- -y --no-modify-path --profile minimal --default-toolchain "$toolchain"
  fi
  cargo install --locked --path . --root "$install_root"
}

# GitHub takes one upload for each category in a job.
next_category() {
  local uses=$RUNNER_TEMP/cudacheck-uses count
  echo >>"$uses"
  count=$(($(wc -l <"$uses")))
  if ((count == 1)); then echo cudacheck; else echo "cudacheck-$count"; fi
}

lint() {
  local flags=() paths=() path sarif status=0
  read -r -d '' -a flags <<<"$CUDACHECK_ARGS" || true
  while IFS= read -r path; do
    [[ -z $path ]] || paths+=("$path")
  done <<<"$CUDACHECK_PATHS"
  local arguments=(${flags[@]+"${flags[@]}"} -- "${paths[@]:-.}")

  sarif=$(mktemp -d "$RUNNER_TEMP/sarif.XXXXXX")/cudacheck.sarif
  "$install_root/bin/cudacheck" lint --format sarif --output-file "$sarif" "${arguments[@]}" || status=$?
  if [[ -s $sarif ]]; then
    echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"
    local category=${CUDACHECK_CATEGORY:-$(next_category)}
    echo "category=${category//[$'\r\n']/ }" >>"$GITHUB_OUTPUT"
    # The log should say why the step fails. Errors and totals were printed above.
    "$install_root/bin/cudacheck" lint --format concise "${arguments[@]}" 2>/dev/null || true
  fi
  return "$status"
}

case ${1-} in
  hash) describe ;;
  build | lint) "$1" ;;
  *)
    echo "usage: $0 hash|build|lint" >&2
    exit 2
    ;;
esac
