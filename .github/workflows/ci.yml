name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      # Fixtures and snapshots are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update --no-self-update stable && rustup default stable
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: cargo clippy --workspace --all-targets --all-features --locked -- -D warnings
      - run: cargo test --workspace
      - run: pip install ./crates/clr-py openai pandas polars pyarrow pytest scikit-learn
      - run: pytest crates/clr-py/tests --ignore crates/clr-py/tests/test_ray.py
      # Its fifth gate needs `nm`.
      - run: cargo xtask goat
        if: runner.os != 'Windows'
      - uses: actions/upload-artifact@v4
        if: runner.os != 'Windows'
        with:
          name: benchmarks-${{ matrix.os }}
          path: target/goat/benchmarks.md
