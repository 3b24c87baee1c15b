name: release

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
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo build --profile dist --locked
      - name: Run the main job with the binary that ships
        run: AGENT_LOOP="$PWD/target/dist/agent-loop" examples/basic-loop/run
      - run: tar -czf agent-loop-${{ matrix.name }}.tar.gz LICENSE -C target/dist agent-loop
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: agent-loop-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum agent-loop-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes agent-loop-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
