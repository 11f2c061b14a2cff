# May write to pull requests, a fork's too, so it checks out nothing and treats the report as text.
name: Comment

on:
  workflow_run:
    workflows: [Results]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    # A failed run still has a report when only the staleness check failed.
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: report
          path: ${{ runner.temp }}/report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      # The pull request is found from GitHub's own record of the run, never from the artifact.
      - name: Post the report, or update the earlier one
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          HEAD_LABEL: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: |
          gh api --method GET "repos/$GH_REPO/pulls" --raw-field head="$HEAD_LABEL" \
            --jq '.[] | select(.head.sha == env.HEAD_SHA) | .number' |
            xargs -I NUMBER gh pr comment NUMBER --edit-last --create-if-none \
              --body-file "$RUNNER_TEMP/report/report.md"
        shell: bash
