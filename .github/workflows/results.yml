# Runs the pull request's code, so it gets no secret and cannot write. comment.yml posts its report.
name: Results

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

concurrency:
  group: results-${{ github.ref }}
  cancel-in-progress: true

jobs:
  results:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.txt
      - run: pip install --requirement requirements.txt --editable .

      # HEAD is the pull request merged into its base, so HEAD^ is the base.
      - name: Write the report
        if: github.event_name == 'pull_request'
        run: |
          adanb report HEAD^ --output report/report.md --repository-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          cat report/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: github.event_name == 'pull_request'
        with:
          name: report
          path: report/report.md

      - name: Check that the committed results are current
        run: adanb check
