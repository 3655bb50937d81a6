name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, vscode: linux-x64, archive: gztar }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, vscode: linux-arm64, archive: gztar }
          - { os: macos-latest, target: aarch64-apple-darwin, vscode: darwin-arm64, archive: gztar }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, vscode: win32-x64, archive: zip }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --profile dist --out wheels
      - name: Try the wheel
        run: |
          python -m pip install --no-index --find-links wheels cudacheck
          cudacheck lint --exit-zero --format concise testdata/formats | grep unchecked-cleanup
      - name: Pack its binary, as an archive and as the extension
        env:
          NAME: cudacheck-${{ matrix.target }}
          ARCHIVE: ${{ matrix.archive }}
          PLATFORM: ${{ matrix.vscode }}
        run: |
          python -m zipfile --extract wheels/*.whl unpacked
          mkdir dist "$NAME"
          cp wheels/*.whl dist
          cp unpacked/*.data/scripts/cudacheck* LICENSE-* README.md "$NAME"
          chmod +x "$NAME"/cudacheck*
          python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "dist/$NAME" "$ARCHIVE" . "$NAME"
          npm --prefix editors/vscode ci
          npm --prefix editors/vscode run package -- \
            --binary "$NAME"/cudacheck* --target "$PLATFORM" --out "dist/cudacheck-$PLATFORM.vsix"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
