name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup update stable && rustup component add clippy rustfmt
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: cudacheck
        uses: ./
        with:
          paths: testdata/formats
          args: --exit-zero
          upload: "false"
      - run: grep --quiet '"ruleId"' "$SARIF"
        env:
          SARIF: ${{ steps.cudacheck.outputs.sarif-file }}
