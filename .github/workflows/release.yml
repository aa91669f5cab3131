name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  binaries:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    # An older system than the runner's, so that the binary needs no glibc after 2.35.
    container: ${{ startsWith(matrix.os, 'ubuntu') && 'buildpack-deps:jammy' || '' }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo install --locked --path crates/clr-cli --root installed
      - run: installed/bin/clr vote crates/clr-cli/data/example.jsonl
      # An artifact loses the mode of its files, and an archive keeps it.
      - run: |
          cp LICENSE installed/bin
          tar -czf "clr-$GITHUB_REF_NAME-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C installed/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.os }}
          path: clr-*.tar.gz
          if-no-files-found: error

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      # Each crate's licence is a link to the one at the top.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # The module uses the stable ABI, so one wheel serves every Python from 3.10.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path crates/clr-py/Cargo.toml --out dist
          manylinux: "2_28"
      - run: pip install dist/*.whl
      - run: python -c 'import clr_vote; assert clr_vote.vote(["0.5", "1/3", "1/2"]).votes == 2'
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  source:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup update --no-self-update stable && rustup default stable
      - run: .ci/packages
      - run: .ci/installs "$RUNNER_TEMP/installs"
      - uses: actions/upload-artifact@v4
        with:
          name: python-source
          path: ${{ runner.temp }}/installs/dist/*.tar.gz
          if-no-files-found: error
