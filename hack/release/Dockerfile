# The release's image. Its context is dist/, with a bundle for each architecture:
#   docker build -f hack/release/Dockerfile --build-arg TARGETARCH=amd64 -t landfall dist
ARG BASE=debian:13-slim
FROM $BASE
ARG TARGETARCH
# diff reads revisions with git, and charts are fetched over TLS.
RUN command -v git || { apt-get update && apt-get install -y --no-install-recommends git ca-certificates && rm -rf /var/lib/apt/lists; }
ADD landfall-*-bundle-linux-$TARGETARCH.tar.gz /opt/
ENV PATH=/opt/landfall:$PATH LANDFALL_CACHE=/tmp/landfall-cache
USER 65532:65532
ENTRYPOINT ["landfall"]
