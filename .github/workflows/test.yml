name: Build and test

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
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt && rustup default 1.100
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      # The tests of sharing make network namespaces, which Ubuntu otherwise forbids.
      - if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'Linux'
        run: .ci/run && scripts/package

      # The tests of the real window, of injected faults and of exported PDFs run on Linux alone.
      - if: runner.os == 'macOS'
        run: brew install qpdf librsvg
      - if: runner.os == 'Windows'
        run: choco install --yes qpdf innosetup
      - if: runner.os != 'Linux'
        run: scripts/setup && cargo test --locked && scripts/installer

      - uses: actions/upload-artifact@v4
        with:
          name: quadrille-${{ runner.os }}
          path: target/dist
