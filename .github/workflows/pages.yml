name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - name: Install Rust, MPI and libclang
        run: |
          rustup toolchain install 1.100 --profile minimal
          rustup default 1.100
          sudo apt-get update
          sudo apt-get install --yes libopenmpi-dev openmpi-bin libclang-dev
      - run: cargo xtask verify
      - run: cargo xtask book
      - uses: actions/upload-pages-artifact@v4
        with:
          path: target/site

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
