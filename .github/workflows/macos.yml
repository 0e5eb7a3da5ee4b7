# Runs what no Linux machine can: the Seatbelt sandbox.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  seatbelt:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, node: 20 }
          - { os: macos-latest, node: 24 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - name: The probes, and the tests that every sandbox shares
        run: >-
          npm run jest -- --runInBand test/sandbox/probes test/sandbox/sandbox.test test/sandbox/isolation
          test/sandbox/network/gateway
      - name: The demo, which must not go on without a sandbox
        if: ${{ !cancelled() }}
        run: |
          node dist/cli/main.js demo 2>&1 | tee "$RUNNER_TEMP/demo.log"
          grep -q 'Merged till into main' "$RUNNER_TEMP/demo.log"
          if grep 'without a sandbox' "$RUNNER_TEMP/demo.log"; then exit 1; fi
      - name: What Seatbelt refused
        if: ${{ failure() }}
        run: /usr/bin/log show --last 30m --style compact --predicate 'sender == "Sandbox"' | tail -n 500
