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
  category:
    description: The upload's category. By default `cudacheck`, and `cudacheck-2` and so on for later uses in one job
    default: ""

outputs:
  sarif-file:
    description: The path of the SARIF file
    value: ${{ steps.lint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    # It gives the directory too: in a container, `runner.temp` is the host's path.
    - id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" hash

    - id: cache
      if: steps.source.outputs.built != 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.source.outputs.directory }}
        key: cudacheck-${{ steps.source.outputs.hash }}

    - if: steps.source.outputs.built != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" build

    # Saved now, since findings fail the job before a cache would be saved at its end.
    - if: steps.source.outputs.built != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.source.outputs.directory }}
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: lint
      shell: bash
      env:
        CUDACHECK_PATHS: ${{ inputs.paths }}
        CUDACHECK_ARGS: ${{ inputs.args }}
        CUDACHECK_CATEGORY: ${{ inputs.category }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" lint

    - if: ${{ !cancelled() && inputs.upload == 'true' && steps.lint.outputs.sarif-file != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.lint.outputs.sarif-file }}
        category: ${{ steps.lint.outputs.category }}
