name: Unit tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  linux:
    name: Linux
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: cargo xtask ci test doctest

  # Kernels are compiled, and the mock drivers loaded, on Linux alone. Cargo is called directly
  # because Windows cannot rebuild xtask while it runs.
  windows:
    name: Windows
    runs-on: windows-2022
    env:
      IRONSTONE_ARCH: none
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: cargo test --locked -p ironstone-prim-cli -p ironstone-manifests -p ironstone-provenance -p ironstone-release -p xtask

  # Debian 12 has every package that .ci/run installs. buildah and debootstrap need to mount.
  system:
    name: With system packages
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95.0-bookworm # zizmor: ignore[unpinned-images]
      options: --cap-add=SYS_ADMIN --security-opt=apparmor=unconfined --security-opt=seccomp=unconfined
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/ci-tools
      - run: .ci/run test kernels ptxas ignored-tests pytest images liboffload packaged
