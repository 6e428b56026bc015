name: Publish

# The tag codex-v0.2.0 publishes ghostpaw-codex 0.2.0.
on:
  push:
    tags: ["core-v*", "codex-v*", "questlog-v*", "souls-v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/check.yml

  build:
    needs: check
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - name: Check that the manifests name this repository
        run: grep -qxF "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" pyproject.toml
      - name: Build the tag's package, which must have the tag's version
        run: |
          package=${GITHUB_REF_NAME%%-v*} version=${GITHUB_REF_NAME#*-v}
          uv build --package "ghostpaw-$package"
          ls "dist/ghostpaw_$package-$version.tar.gz"
          if [ "$package" != core ]; then uv run scripts/build_bundles.py "$package"; fi
      - uses: actions/upload-artifact@v5
        with:
          name: dist
          path: dist/ghostpaw*

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
      contents: write
    steps:
      - uses: astral-sh/setup-uv@v7
      - uses: actions/download-artifact@v6
        with:
          name: dist
          path: dist
      - run: uv publish --trusted-publishing always dist/*.whl dist/*.tar.gz
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
