# Publishes the archives, their checksums and the container image of a tag.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  # Components are built for the machine that builds them, and a bundle is run before it is packed.
  bundle:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod, cache: false}
      - run: make bundle VERSION="$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.runner }}", path: dist, compression-level: 0, retention-days: 1}

  publish:
    needs: bundle
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      IMAGE: ghcr.io/${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true, path: dist}
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Push the image
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx build --file hack/release/Dockerfile --platform linux/amd64,linux/arm64 \
            --tag "$IMAGE:$GITHUB_REF_NAME" --metadata-file image.json --push dist
      - name: Create the release
        run: |
          (cd dist && sha256sum landfall-*.tar.gz > checksums.txt)
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag \
            --notes "Image: \`$IMAGE@$(jq -r '."containerimage.digest"' image.json)\`. CHANGELOG.md lists the changes."
