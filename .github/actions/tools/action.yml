name: Tools
description: Rust, Python and micromamba. The scripts in .ci install all else that they need.

runs:
  using: composite
  steps:
    - run: rustup update --no-self-update stable && rustup default stable
      shell: bash
    - uses: actions/setup-python@v5
      with:
        python-version: "3.12"
    - uses: mamba-org/setup-micromamba@v2
      if: runner.os == 'Linux'
      with:
        init-shell: none
