name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            script: .ci/run
          - os: macos-latest
            script: .ci/run tests goat && .ci/full wheel
          # The fifth gate needs `nm`.
          - os: windows-latest
            script: .ci/run tests && .ci/full wheel
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      # Fixtures and snapshots are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: ${{ matrix.script }}
        shell: bash
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && runner.os != 'Windows' }}
        with:
          name: gates-${{ matrix.os }}
          path: target/goat/benchmarks.md
