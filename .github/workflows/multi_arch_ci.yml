name: Multi-Arch CI

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      families:
        description: Targets and families, separated by commas; blank for all
        type: string

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  packs:
    name: Packs
    uses: ./.github/workflows/packs.yml
    with:
      families: ${{ inputs.families }}
      # A pull request is checked out as its merge, whose first parent is the base.
      changed-since: ${{ github.event.pull_request && 'HEAD~' || github.event.before }}

  manifest-diff:
    name: Manifest diff
    if: github.event_name == 'pull_request' || github.event_name == 'push' && !github.event.created
    uses: ./.github/workflows/manifest_diff.yml
    with:
      start: ${{ github.event.pull_request && 'HEAD~' || github.event.before }}
      end: HEAD
      # After the merge there are no labels to waive a finding with.
      deny: ${{ github.event.pull_request && 'reverted,diverged,downgrade,spill' || '' }}

  summary:
    name: CI summary
    if: always()
    needs: [packs, manifest-diff]
    runs-on: ubuntu-24.04
    permissions: {}
    steps:
      - name: Fail unless every job passed or was not needed
        if: contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')
        run: exit 1
