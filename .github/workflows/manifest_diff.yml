# Builds the kernels of both sides, and compares the two manifests. It runs a fork's code, so it
# cannot write; manifest_comment.yml posts the result.
name: Manifest diff

on:
  workflow_call:
    inputs:
      start:
        type: string
        required: true
      end:
        type: string
        required: true
      deny:
        type: string
  workflow_dispatch:
    inputs:
      start:
        description: The earlier revision
        type: string
        required: true
      end:
        description: The later revision
        type: string
        default: HEAD
      deny:
        description: The findings that fail the run, separated by commas
        type: string

permissions:
  contents: read

jobs:
  diff:
    name: Diff
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/ptxas
      - name: Build both sides
        env:
          START: ${{ inputs.start }}
          END: ${{ inputs.end }}
        run: |
          record() {
            local side=$RUNNER_TEMP/$1
            git worktree add --detach -- "$side" "$2"
            (cd "$side" && cargo xtask kernels --arch sm_90,gfx942,gfx1100)
            cargo xtask manifest generate --repo "$side" --kernels "$side/target/kernels" -o "report/$1.json"
          }
          record start "$START"
          record end "$END"
      - name: Compare
        env:
          DENY: ${{ inputs.deny }}
          LABELS: ${{ toJSON(github.event.pull_request.labels.*.name) }}
        run: |
          # The label allow:NAME waives the findings of NAME.
          mapfile -t gate < <(jq -r '.[]? | select(startswith("allow:")) | "--allow=" + .[6:]' <<<"$LABELS")
          cargo xtask manifest diff --start report/start.json --end report/end.json \
            --output-dir report ${DENY:+"--deny=$DENY"} "${gate[@]}"
      - if: ${{ !cancelled() && hashFiles('report/manifest-diff.md') }}
        run: cat report/manifest-diff.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && hashFiles('report/manifest-diff.md') }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: manifest-diff
          path: report
