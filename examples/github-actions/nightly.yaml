# Every night, run the suite in tests/ on each Kubernetes version, in shards, and join the results.
# Copy this file to .github/workflows/.
name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Every job must have the same release: merge refuses results of different ones.
  LANDFALL: v0.2.0
  # A minor version means its newest patch. This list is the only place to add one.
  VERSIONS: "1.35 1.36 1.37"
  SHARDS: 3

jobs:
  prepare:
    runs-on: ubuntu-latest
    outputs:
      versions: ${{ steps.plan.outputs.versions }}
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - name: Plan the matrix
        id: plan
        run: |
          echo "versions=$(jq -cn 'env.VERSIONS | split(" ")')" >> "$GITHUB_OUTPUT"
          echo "shards=$(jq -cn '[range(env.SHARDS | tonumber) + 1]')" >> "$GITHUB_OUTPUT"

  # A version that the release does not bundle is built once, for all of its shards.
  components:
    needs: prepare
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ${{ fromJSON(needs.prepare.outputs.versions) }}
    env:
      KUBERNETES: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - uses: landfall/landfall@v0.2.0
        with: {version: "${{ env.LANDFALL }}"}
      - uses: actions/cache/restore@v4
        id: restore
        with:
          path: ~/.cache/landfall
          key: landfall-${{ runner.os }}-${{ runner.arch }}-${{ matrix.kubernetes }}-
          restore-keys: landfall-${{ runner.os }}-${{ runner.arch }}-${{ matrix.kubernetes }}-
      - name: Install what the cache lacks
        id: install
        run: |
          landfall components install "kubernetes@$KUBERNETES"
          echo "contents=$(landfall components list | sha256sum | cut -c1-16)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache/save@v4
        if: ${{ !endsWith(steps.restore.outputs.cache-matched-key, steps.install.outputs.contents) }}
        with:
          path: ~/.cache/landfall
          key: landfall-${{ runner.os }}-${{ runner.arch }}-${{ matrix.kubernetes }}-${{ steps.install.outputs.contents }}

  test:
    needs: [prepare, components]
    if: ${{ !cancelled() && needs.prepare.result == 'success' }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ${{ fromJSON(needs.prepare.outputs.versions) }}
        shard: ${{ fromJSON(needs.prepare.outputs.shards) }}
    env:
      KUBERNETES: ${{ matrix.kubernetes }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - uses: landfall/landfall@v0.2.0
        with: {version: "${{ env.LANDFALL }}"}
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/landfall
          key: landfall-${{ runner.os }}-${{ runner.arch }}-${{ matrix.kubernetes }}-
          restore-keys: landfall-${{ runner.os }}-${{ runner.arch }}-${{ matrix.kubernetes }}-
      - name: Run one shard
        run: |
          mkdir -p results
          landfall test tests --kubernetes "$KUBERNETES" --shard "$SHARD/$SHARDS" --report "results/$KUBERNETES-shard-$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.kubernetes }}-${{ matrix.shard }}
          path: results

  report:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: landfall/landfall@v0.2.0
        with: {version: "${{ env.LANDFALL }}"}
      - uses: actions/download-artifact@v4
        with: {pattern: results-*, merge-multiple: true, path: results}
      # A version with a missing shard gets no file, so the last merge fails too.
      - name: Join the shards of each version, then the versions
        run: |
          merged=()
          for version in $VERSIONS; do
            GITHUB_ACTIONS=false landfall merge "results/$version"-shard-*.json --report "$version.json" > /dev/null || true
            merged+=("$version.json")
          done
          landfall merge "${merged[@]}" --report report.md --report report.html --report junit.xml
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('report.md') != '' }}
        run: cat report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            report.html
            junit.xml
