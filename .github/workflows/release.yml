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
          - { runner: ubuntu-22.04, platform: linux-x64 }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: macos-15, platform: darwin-arm64 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: cargo build --release --locked
      - name: Try the binary
        run: |
          test "v$(target/release/mdstep --version | cut -d ' ' -f 2)" = "$GITHUB_REF_NAME"
          target/release/mdstep run examples/tour.md --yes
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
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum mdstep-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes mdstep-* SHA256SUMS
