name: Publish images
description: Publishes to this repository's packages on ghcr.io, and keeps the digests as an artifact

inputs:
  arguments:
    description: Which images, as words for `cargo xtask images publish`
    required: true

runs:
  using: composite
  steps:
    - shell: bash
      run: sudo apt-get update --quiet && sudo apt-get install --yes --quiet buildah qemu-user-static
    - shell: bash
      env:
        TOKEN: ${{ github.token }}
      run: buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
    - shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -ra words <<<"$ARGUMENTS"
        cargo xtask images publish "${words[@]}" --engine buildah \
          --registry "ghcr.io/$GITHUB_REPOSITORY" --branch="$GITHUB_REF_NAME"
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: digests
        path: target/images.json
