# The build and test images. A pull request only builds them.
name: Publish images

on:
  pull_request:
    paths: [dockerfiles/**, manifests/images.toml]
  push:
    branches: [main, stage/docker/**]
    paths: [dockerfiles/**, manifests/images.toml]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

jobs:
  build:
    name: Build
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 2
      - run: cargo xtask images build --engine buildah --family none --changed-since HEAD~

  publish:
    name: Publish
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write # to push
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/publish
        with:
          # A staging branch may be force-pushed, which leaves nothing to compare with.
          arguments: --family none --changed-since=${{ !github.event.forced && github.event.before || '' }}
