name: cudacheck
description: Find unchecked and uncleared CUDA errors, and upload them to code scanning
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: Files and directories to lint, one on each line
    default: .
  args:
    description: More flags for `cudacheck lint`, separated by white space, such as `--baseline cudacheck-baseline.json`
    default: ""
  upload:
    description: Whether to upload the SARIF file, which needs the `security-events` write permission
    default: "true"

outputs:
  sarif-file:
    description: The path of the SARIF file
    value: ${{ steps.lint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" hash

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/cudacheck
        key: cudacheck-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" build

    # Saved now, since findings fail the job before a cache would be saved at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/cudacheck
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: lint
      shell: bash
      env:
        CUDACHECK_PATHS: ${{ inputs.paths }}
        CUDACHECK_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" lint

    - if: ${{ !cancelled() && inputs.upload == 'true' && steps.lint.outputs.sarif-file != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.lint.outputs.sarif-file }}
        category: cudacheck
