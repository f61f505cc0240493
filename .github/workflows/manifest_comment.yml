# Keeps one comment with the manifest diff on each pull request, a fork's too. Only the default
# branch's code runs here. The artifact is read as data and rendered afresh, and GitHub says which
# pull request the run belongs to.
name: Manifest comment

on:
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [Multi-Arch CI]
    types: [completed]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.event.workflow_run.head_sha }}

jobs:
  comment:
    name: Comment
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-24.04
    permissions:
      actions: read # to download the report
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: manifest-diff
          path: ${{ runner.temp }}/report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - env:
          GH_TOKEN: ${{ github.token }}
          RUN: ${{ github.event.workflow_run.id }}
        run: cargo xtask manifest comment "$RUNNER_TEMP/report/manifest-diff.json" --run "$RUN"
