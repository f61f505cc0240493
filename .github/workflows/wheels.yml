# Builds the Python package for each processor, and a wheel of kernels for each GPU family.
name: Wheels

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

jobs:
  packs:
    name: Packs
    uses: ./.github/workflows/packs.yml

  wheels:
    name: Wheels for ${{ matrix.processor }}
    needs: packs
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: read # for the build image
    strategy:
      matrix:
        # Kernel wheels suit any processor, so one job makes them all.
        include:
          - { processor: x86_64, runner: ubuntu-24.04, families: all }
          - { processor: aarch64, runner: ubuntu-24.04-arm, families: none }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: packs-*
          merge-multiple: true
          path: target/kernels
      - name: Build in the manylinux image
        env:
          FAMILIES: ${{ matrix.families }}
          TOKEN: ${{ github.token }}
        run: |
          docker login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
          docker run --rm --user "$(id -u)" --env HOME=/tmp --env FAMILIES \
            --volume "$PWD:/source" --workdir /source \
            "ghcr.io/${GITHUB_REPOSITORY,,}/build_manylinux:latest" \
            sh -c "PATH=/opt/python/cp312-cp312/bin:\$PATH cargo xtask wheel --arch=\$FAMILIES --kernels=target/kernels"
      - name: Sort with it
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install numpy target/wheels/*.whl
          "$RUNNER_TEMP/venv/bin/python" -c 'import ironstone; assert list(ironstone.sort([2, 1])) == [1, 2]'
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: wheels-${{ matrix.processor }}
          path: target/wheels/*.whl
          if-no-files-found: error
