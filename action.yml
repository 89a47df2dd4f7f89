name: Set up Landfall
description: Installs a release of Landfall with its default components, and caches it.
inputs:
  version:
    description: The release, such as v1.2.0
    required: true
runs:
  using: composite
  steps:
    - uses: actions/cache/restore@v4
      id: restore
      with:
        path: ${{ runner.temp }}/landfall
        key: landfall-${{ inputs.version }}-${{ runner.os }}-${{ runner.arch }}
    - if: ${{ steps.restore.outputs.cache-hit != 'true' }}
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
      run: |
        if [[ $VERSION == latest ]]; then echo "::error::Name a release: a cache of latest would never be renewed" && exit 1; fi
        "$GITHUB_ACTION_PATH/install.sh" "$VERSION" "$RUNNER_TEMP"
    # Saved here, as a job whose scenarios fail would save nothing at its end.
    - uses: actions/cache/save@v4
      if: ${{ steps.restore.outputs.cache-hit != 'true' }}
      with:
        path: ${{ runner.temp }}/landfall
        key: ${{ steps.restore.outputs.cache-primary-key }}
    - shell: bash
      run: echo "$RUNNER_TEMP/landfall" >> "$GITHUB_PATH"
