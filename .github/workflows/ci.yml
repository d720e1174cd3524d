name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-24.04
    # The suites start their own container engines and sshd, which takes root.
    container:
      image: rust:1-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run --no-public-guides

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v7
      - run: cargo test --locked
