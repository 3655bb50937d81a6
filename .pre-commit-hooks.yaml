# The hooks take every file and always run: deleting a file can bring a finding, and `--hook` tells a commit from
# `--all-files` by whether each file that it is given is staged.
- id: cudacheck
  name: cudacheck
  description: Report the CUDA faults that a commit brings
  entry: cudacheck lint --hook
  language: rust
  always_run: true
  require_serial: true

- id: cudacheck-fix
  name: cudacheck --fix
  description: Fix the CUDA faults that a commit brings, and report those that remain
  entry: cudacheck lint --hook --fix
  language: rust
  always_run: true
  require_serial: true

- id: cudacheck-installed
  name: cudacheck
  description: Report the CUDA faults that a commit brings, with the cudacheck on PATH
  entry: cudacheck lint --hook
  language: system
  always_run: true
  require_serial: true
