name: The core on other platforms

on:
  push:
    branches: [main]
    paths: ["crates/clr/**", "crates/clr-types/**", "crates/clr-kernels/**", "crates/clr-vote/**", "crates/clr-curiosity/**"]
  pull_request:
    paths: ["crates/clr/**", "crates/clr-types/**", "crates/clr-kernels/**", "crates/clr-vote/**", "crates/clr-curiosity/**"]

permissions:
  contents: read

jobs:
  platforms:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: .ci/full arm oldest
