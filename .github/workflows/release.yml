name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest images, since a binary needs a glibc as new as the one that it was linked with.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      NAME: facade-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - name: Build
        run: |
          rustup toolchain install
          cargo install --locked --path cli --root "$RUNNER_TEMP/installed"
          mkdir "$NAME"
          cp "$RUNNER_TEMP"/installed/bin/facade* LICENSE README.md "$NAME"
      - name: Check that it has the tag's version, and compiles a spec
        run: |
          test "$("$NAME/facade" --version)" = "facade ${GITHUB_REF_NAME#v}"
          rustup default "$(rustup show active-toolchain | cut -d ' ' -f 1)"
          "$NAME/facade" call examples/orders get_order_summary order_id=O-7 --mock
      - name: Pack
        run: |
          mkdir dist
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$NAME.zip" "$NAME"; else tar -czf "dist/$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum facade-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes facade-* SHA256SUMS
