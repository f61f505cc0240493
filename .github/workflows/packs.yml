# Builds the packs that an event calls for, as one artifact `packs-FAMILY` per family.
name: Packs

on:
  workflow_call:
    inputs:
      families:
        type: string
      changed-since:
        type: string

permissions:
  contents: read

jobs:
  setup:
    name: Setup
    runs-on: ubuntu-24.04
    outputs:
      plan: ${{ steps.matrix.outputs.plan }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0
      - id: matrix
        env:
          LABELS: ${{ join(github.event.pull_request.labels.*.name, ',') }}
          FAMILIES: ${{ inputs.families }}
          SINCE: ${{ inputs.changed-since }}
        run: |
          plan=$(cargo xtask matrix --event="$GITHUB_EVENT_NAME" --labels="$LABELS" \
            --families="$FAMILIES" --changed-since="$SINCE")
          echo "plan=$plan" | tee -a "$GITHUB_OUTPUT"

  build:
    name: ${{ matrix.family }}
    needs: setup
    if: fromJSON(needs.setup.outputs.plan).targets != ''
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.setup.outputs.plan).jobs }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/ptxas
      - env:
          TARGETS: ${{ matrix.targets }}
        run: cargo xtask kernels --arch="$TARGETS"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: packs-${{ matrix.family }}
          path: target/kernels/*.pack
          if-no-files-found: error

  check:
    name: Every target has every kernel
    needs: [setup, build]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: packs-*
          merge-multiple: true
          path: target/kernels
      - env:
          TARGETS: ${{ fromJSON(needs.setup.outputs.plan).targets }}
        run: cargo xtask check-packs --arch="$TARGETS"
