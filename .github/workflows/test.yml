name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, .ci/packages, cargo xtask e2e]
    steps:
      - uses: actions/checkout@v5
        with:
          # `cargo install --git` cannot fetch from a shallow clone.
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/bubblewrap
      - run: rustup default stable
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ strategy.job-index }}
      - run: ${{ matrix.command }}

  platforms:
    name: ${{ matrix.os }}, Rust ${{ matrix.rust }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Rust that Cargo.toml promises.
          - { os: ubuntu-24.04, rust: "1.100" }
          - { os: ubuntu-24.04-arm, rust: stable }
          - { os: macos-15, rust: stable }
          # Scenarios are set up by a Unix shell.
          - { os: windows-2025, rust: stable, tests: --lib }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/bubblewrap
        if: runner.os == 'Linux'
      - run: rustup default ${{ matrix.rust }}
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --package hookrail --package hookspec
      - run: .ci/smoke target/debug
      - run: cargo test --locked --package hookrail --package hookspec ${{ matrix.tests }}
