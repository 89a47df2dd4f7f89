# Show a reviewer what a pull request's policies and workloads move. Copy this file to .github/workflows/.
name: policy-diff

on: pull_request

permissions:
  contents: read

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      # The checkout is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v5
        with: {fetch-depth: 2, persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - name: Install Landfall
        id: install
        run: |
          go install github.com/landfall/landfall/cmd/landfall@latest
          echo "defaults=$(landfall version | tail -n +2 | sha256sum | cut -c1-16)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache/restore@v4
        id: restore
        with:
          path: ~/.cache/landfall
          key: landfall-defaults-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.defaults }}
      - name: Install the components
        if: ${{ steps.restore.outputs.cache-hit != 'true' }}
        run: landfall components install
      # Saved here, as a job that finds a change fails, and would save nothing at its end.
      - uses: actions/cache/save@v4
        if: ${{ steps.restore.outputs.cache-hit != 'true' }}
        with:
          path: ~/.cache/landfall
          key: ${{ steps.restore.outputs.cache-primary-key }}
      - name: Compare with the base
        run: landfall diff tests --from git=HEAD^1 --report changes.md
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('changes.md') != '' }}
        run: cat changes.md >> "$GITHUB_STEP_SUMMARY"
