name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  std:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task test:std

  # Neither of these two has been run yet, so they report without holding back a release.
  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    continue-on-error: true
    steps:
      - uses: actions/checkout@v6
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Add the GNU tools, without which the tests that use them would skip
        run: |
          brew install gnu-sed coreutils findutils
          for name in gnu-sed coreutils findutils; do
            echo "$(brew --prefix "$name")/libexec/gnubin" >> "$GITHUB_PATH"
          done
      - run: deno task test

  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    continue-on-error: true
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: The tests that need no POSIX system
        run: >-
          deno test -A tests/core/{approvals,bus,claims,config,platform,text,weir}_test.js
          tests/core/diff/{apply_hunks,is_binary,lines,wasm}_test.js tests/core/shell/commands_test.js
          tests/cells/sluice/gate/{cases,findings,programs,protect,windows_paths,windows_shells}_test.js
      - run: deno test -A tests/windows/*_check.js
      - run: npm ci --no-audit --no-fund
      - run: node tests/on_node.js tests/windows/*_check.js
