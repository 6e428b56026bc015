name: Check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          # The rule on commit messages reads the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - run: uv run scripts/check.py

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    # Until it has passed once, it doesn't hold up a release.
    continue-on-error: true
    env:
      GHOSTPAW_TEST_BROWSER: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.14"
      - run: uv run scripts/check.py

  # The gate needs fork and a POSIX shell, so this runs the commands and a part of the tests.
  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    continue-on-error: true
    env:
      PYTHONUTF8: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.14"
      - name: Check each product's file, and sync it through git
        run: |
          git init --bare "$RUNNER_TEMP/place.git"
          for product in codex questlog souls; do
            uv run "ghostpaw-$product" doctor
            uv run "ghostpaw-$product" sync add mine "file:///$(cygpath -m "$RUNNER_TEMP")/place.git" --all
            uv run "ghostpaw-$product" sync
            test ! -e "$HOME/.ghostpaw/$product.db.sync"
          done
      - run: uv run pytest tests/core/text tests/core/tools tests/core/test_settings.py tests/core/mcp/test_mcp.py
