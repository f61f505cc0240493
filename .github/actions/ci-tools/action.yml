name: Prepare for .ci/run
description: Adds to a Debian container what .ci/run takes for granted

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        git config --global --add safe.directory "$GITHUB_WORKSPACE"
        apt-get update --quiet
        apt-get install --yes --quiet --no-install-recommends python3-venv
    - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      with:
        init-shell: none
        micromamba-binary-path: /usr/local/bin/micromamba
