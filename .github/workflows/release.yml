name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x86_64, os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: linux-aarch64, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { platform: macos-x86_64, os: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: macos-aarch64, os: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
      AGENT_LOOP: ${{ github.workspace }}/target/${{ matrix.target }}/dist/agent-loop
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      # Replaces the flags of .cargo/config.toml, which trade speed for a short build.
      RUSTFLAGS: ""
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # In Alpine the C compiler and its headers are musl's own, and Rust links statically.
      - name: Build for Linux
        if: runner.os == 'Linux'
        run: |
          docker run --rm -v "$PWD:/source" -w /source -e TARGET -e RUSTFLAGS rust:alpine sh -ec \
            'apk add --no-cache build-base linux-headers && cargo build --profile dist --locked --target "$TARGET"'
          file "$AGENT_LOOP" | grep -E 'static(ally|-pie) linked'
      - name: Build for macOS
        if: runner.os == 'macOS'
        run: |
          rustup update stable
          cargo build --profile dist --locked --target "$TARGET"
      - name: Run a task with the binary that ships
        run: |
          test "$("$AGENT_LOOP" --version)" = "agent-loop ${GITHUB_REF_NAME#v}"
          examples/basic-loop/run
      - run: tar -czf "agent-loop-$PLATFORM.tar.gz" LICENSE -C "${AGENT_LOOP%/*}" agent-loop
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: agent-loop-*.tar.gz

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: release
          merge-multiple: true
      - name: Write the checksums and the Composer package
        working-directory: release
        run: |
          sha256sum agent-loop-*.tar.gz >SHA256SUMS
          ../.github/package --download "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" SHA256SUMS .
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes release/*
        env:
          GH_TOKEN: ${{ github.token }}
      # A Composer registry takes its versions from the tags of a repository that holds just the package.
      - name: Tag the package in its own repository
        if: vars.PACKAGE_REPOSITORY != ''
        env:
          GH_TOKEN: ${{ secrets.PACKAGE_TOKEN }}
          PACKAGE_REPOSITORY: ${{ vars.PACKAGE_REPOSITORY }}
        run: |
          gh auth setup-git
          gh repo clone "$PACKAGE_REPOSITORY" package
          cd package
          git rm -qr --ignore-unmatch .
          unzip -q ../release/agent-loop-*.zip
          git add -A
          git -c user.name=release -c user.email=release@example.invalid commit -qm "Release $GITHUB_REF_NAME"
          git tag "$GITHUB_REF_NAME"
          git push --atomic origin HEAD "$GITHUB_REF_NAME"
