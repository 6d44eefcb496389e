name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      matrix:
        # Each target is built natively, so that it can be run before it ships. The oldest Ubuntu sets the
        # minimum glibc version of hookspec.
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    env:
      TARGET: ${{ matrix.target }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default stable
      - name: Build
        run: |
          for program in hookrail hookspec; do
            cargo build --release --locked --target "$TARGET" --package "$program"
          done
      - name: Check the programs against the tag, and run them
        run: |
          test "$("target/$TARGET/release/hookrail" --version)" = "hookrail ${GITHUB_REF_NAME#v}"
          .ci/smoke "target/$TARGET/release"
      - name: Collect the binaries
        run: |
          mkdir -p "binaries/$TARGET/release"
          suffix=$([[ $RUNNER_OS != Windows ]] || echo .exe)
          cp "target/$TARGET/release/"{hookrail,hookspec}"$suffix" "binaries/$TARGET/release"
      - uses: actions/upload-artifact@v4
        with:
          name: binaries-${{ matrix.target }}
          path: binaries
          if-no-files-found: error

  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default stable
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: actions/download-artifact@v5
        with:
          pattern: binaries-*
          path: binaries
          merge-multiple: true
      - name: Build the packages
        run: |
          # An artifact does not keep file modes.
          chmod +x binaries/*/release/*
          .ci/packaging/install-tools "$RUNNER_TEMP/tools"
          PATH=$RUNNER_TEMP/tools/bin:$PATH .ci/assemble binaries packages "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes packages/{github,npm,wheels}/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
