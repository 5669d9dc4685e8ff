# Builds every package, and keeps each as an artifact of the run. Nothing is published.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  EXAMPLE: crates/spvopt/examples/blur.spvasm

jobs:
  # Each system builds for itself, since the program is optimized by a profile of its own runs.
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The libraries need a glibc as new as the one that they are built on.
          - { system: linux-x86_64, runner: ubuntu-22.04 }
          - { system: linux-aarch64, runner: ubuntu-22.04-arm }
          - { system: windows-x86_64, runner: windows-latest, suffix: .exe }
          - { system: macos-aarch64, runner: macos-latest }
    runs-on: ${{ matrix.runner }}
    env:
      SYSTEM: ${{ matrix.system }}
      SPVOPT_PROGRAM: target/dist/spvopt${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --component llvm-tools
          rustup default stable
      - name: Test
        run: cargo test --locked --workspace
      - name: Build the program
        run: |
          cargo run --locked --package xtask -- dist --pgo
          mkdir -p target/artifacts "target/stage/spvopt-$SYSTEM"
          cp "$SPVOPT_PROGRAM" README.md LICENSE-* cmake/spvopt.cmake "target/stage/spvopt-$SYSTEM"
          tar -czf "target/artifacts/spvopt-$SYSTEM.tar.gz" -C target/stage "spvopt-$SYSTEM"
          "$SPVOPT_PROGRAM" -O --verify "$EXAMPLE" -o "target/$SYSTEM.spv"
      - name: Build the C library
        run: |
          if [[ $RUNNER_OS != Windows ]]; then training=--pgo; fi
          cargo run --locked --package xtask -- install-c --prefix "target/stage/libspvopt-$SYSTEM" ${training:+"$training"}
          cp LICENSE-* "target/stage/libspvopt-$SYSTEM"
          tar -czf "target/artifacts/libspvopt-$SYSTEM.tar.gz" -C target/stage "libspvopt-$SYSTEM"
      - name: Build the wheel, with that program
        env:
          MATURIN_PEP517_ARGS: --compatibility=pypi
        run: python -m pip wheel --wheel-dir target/artifacts .
      - name: Try the wheel
        run: |
          python -m pip install target/artifacts/*.whl
          spvopt -O "$EXAMPLE" -o - | cmp - "target/$SYSTEM.spv"
          python -c 'import spvopt, sys; sys.stdout.buffer.write(spvopt.optimize(sys.stdin.buffer.read()))' <"$EXAMPLE" |
            cmp - "target/$SYSTEM.spv"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: target/artifacts
      - uses: actions/upload-artifact@v4
        with:
          name: output-${{ matrix.system }}
          path: target/${{ matrix.system }}.spv

  same-output:
    needs: native
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: output-*
          merge-multiple: true
      - run: for output in *.spv; do cmp linux-x86_64.spv "$output"; done

  web:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown
          rustup default stable
      - name: Build the npm package and the playground
        working-directory: packages
        run: |
          mkdir -p ../target/artifacts
          npm ci
          npm pack --workspace npm --pack-destination ../target/artifacts
          npm run --workspace playground build
          cp -r playground/dist ../target/artifacts/playground
      - uses: actions/upload-artifact@v4
        with:
          name: web
          path: target/artifacts
