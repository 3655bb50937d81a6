#!/usr/bin/env bash
# The steps of action.yml. Its inputs arrive in the environment, so that they are never read as shell code.
set -euo pipefail

install_root=$RUNNER_TEMP/cudacheck

hash_sources() {
  cd "$GITHUB_ACTION_PATH"
  local hash
  hash=$(find Cargo.toml Cargo.lock src rules -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)
  echo "hash=$hash" >>"$GITHUB_OUTPUT"
}

build() {
  # Away from the workspace, whose rust-toolchain.toml is not meant for this build.
  cd "$GITHUB_ACTION_PATH"
  cargo install --locked --path . --root "$install_root"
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
    # The log should say why the step fails. Errors and totals were printed above.
    "$install_root/bin/cudacheck" lint --format concise "${arguments[@]}" 2>/dev/null || true
  fi
  return "$status"
}

case ${1-} in
  hash) hash_sources ;;
  build | lint) "$1" ;;
  *)
    echo "usage: $0 hash|build|lint" >&2
    exit 2
    ;;
esac
