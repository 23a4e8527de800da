name: tfwalk
description: Traces the Terraform and OpenTofu of later steps, and ends the job with a summary and annotations
inputs:
  working-directory:
    description: The root module, whose lines the findings point at
    default: .
  summary:
    description: Whether to write the job's summary
    default: "true"
  annotations:
    description: Whether to annotate the findings
    default: "true"
  history:
    description: A directory that holds the history of runs, such as one that a cache restores. By default none is kept
    default: ""
  token:
    description: Reads the release of this action's repository. Only a private one needs another than the job's own
    default: ${{ github.token }}
runs:
  using: node24
  main: deploy/ci/action/set-up.mjs
  post: deploy/ci/action/report.mjs
  post-if: always()
