# Run the suite in tests/, and show a reviewer what a pull request's policies and workloads move.
# Copy this file to .github/workflows/.
name: policies

on:
  pull_request:
  # A cache that the default branch saves is the only one that all pull requests can read.
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  landfall:
    runs-on: ubuntu-latest
    steps:
      # The checkout is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v5
        with: {fetch-depth: 2, persist-credentials: false}
      - uses: landfall/landfall@v0.2.0
        with: {version: v0.2.0}
      - name: Run the suite
        run: landfall test tests --report landfall-test.md
      # diff passes over a scenario that already failed at the base, so it does not replace test.
      - name: Compare with the base
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: landfall diff tests --from git=HEAD^1 --report landfall-diff.md
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('landfall-*.md') != '' }}
        run: cat landfall-*.md >> "$GITHUB_STEP_SUMMARY"
