name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x64, container: "rust:1-bookworm" }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64, container: "rust:1-bookworm" }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: macos-15, platform: darwin-arm64 }
    runs-on: ${{ matrix.runner }}
    # Built on the runner itself, the binary would need a newer glibc than many servers have.
    container: ${{ matrix.container }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: cargo build --release --locked
      - name: Try the binary
        run: |
          test "v$(target/release/mdstep --version | cut -d ' ' -f 2)" = "$GITHUB_REF_NAME"
          target/release/mdstep run examples/tour.md --yes
      - name: Check that Ubuntu 22.04's glibc is enough
        if: runner.os == 'Linux'
        run: |
          newest=$({ objdump -T target/release/mdstep | grep -o 'GLIBC_[0-9.]*'; echo GLIBC_2.35; } | sort -V | tail -n 1)
          test "$newest" = GLIBC_2.35
      - name: Pack it with its manual, completions and licences
        run: |
          mkdir -p dist mdstep/completions
          cp -R target/release/mdstep README.md LICENSE-APACHE LICENSE-MIT docs examples mdstep/
          python3 .github/notices.py > mdstep/LICENSE-THIRD-PARTY
          mdstep/mdstep completions --man > mdstep/mdstep.1
          for shell in bash zsh fish; do
            mdstep/mdstep completions "$shell" > "mdstep/completions/mdstep.$shell"
          done
          tar -czf "dist/mdstep-$PLATFORM.tar.gz" mdstep
      - name: Package the VS Code extension
        working-directory: editors/vscode
        run: |
          npm ci
          npm ls --omit=dev --all --parseable | tail -n +2 | (cd ../.. && xargs python3 .github/notices.py) > LICENSE-THIRD-PARTY
          npm run package -- --target "$PLATFORM" --server ../../target/release/mdstep --out "../../dist/mdstep-$PLATFORM.vsix"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum mdstep-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes mdstep-* SHA256SUMS
